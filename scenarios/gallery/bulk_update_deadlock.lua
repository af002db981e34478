-- A sale marks down every price, while an editor changes two of them in order of id.
local riffle = require "riffle"

local function edit(db)
  db:transaction(function(tx)
    for id = 1, 2 do tx:exec("UPDATE prices SET cents = cents + 10 WHERE id = $1", id) end
  end)
end

---@param name string
---@param mark_down fun(tx: riffle.Db)
---@param expect riffle.Expect?
local function scenario(name, mark_down, expect)
  riffle.scenario {
    name = "bulk update deadlock: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec "CREATE TABLE prices (id int PRIMARY KEY, cents int NOT NULL)"
      db:exec "INSERT INTO prices VALUES (2, 100), (1, 100)"
    end,
    actors = { editor = edit, sale = function(db) db:transaction(mark_down) end },
    invariants = {
      ["both changes land"] = function(db)
        return #db:query "SELECT id FROM prices WHERE cents = 109" == 2
      end,
    },
    expect = expect,
  }
end

-- An UPDATE locks rows as they are stored, and any earlier update may have moved one.
scenario("bug", function(tx) tx:exec "UPDATE prices SET cents = cents - 1" end,
  { violation = "uncaught error", message = "deadlock" })

-- Lock them first, in the order that everyone else uses.
scenario("fix", function(tx)
  tx:query "SELECT id FROM prices ORDER BY id FOR UPDATE"
  tx:exec "UPDATE prices SET cents = cents - 1"
end)
