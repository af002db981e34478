-- Two guests book one room for stays that overlap.
local riffle = require "riffle"

local STAYS =
  "CREATE TABLE stays (id serial PRIMARY KEY, room int NOT NULL, nights daterange NOT NULL)"
local INSERT = "INSERT INTO stays (room, nights) VALUES (7, $1)"

---@param name string
---@param constraint string?
---@param book fun(db: riffle.Db, nights: string): string
---@param expect riffle.Expect?
local function scenario(name, constraint, book, expect)
  riffle.scenario {
    name = "double booking: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec(STAYS)
      if constraint then db:exec(constraint) end
    end,
    actors = {
      ada = function(db) return book(db, "[2030-05-01,2030-05-04)") end,
      ben = function(db) return book(db, "[2030-05-03,2030-05-06)") end,
    },
    invariants = {
      ["one guest gets the room"] = function(db)
        local count = #db:query "SELECT id FROM stays"
        return count == 1, "there are " .. count .. " stays"
      end,
    },
    expect = expect,
  }
end

-- Neither SELECT sees the other's stay, and no unique key can tell that two ranges overlap.
scenario("bug", nil, function(db, nights)
  return db:transaction(function(tx)
    local overlapping = tx:query("SELECT id FROM stays WHERE room = 7 AND nights && $1", nights)
    if #overlapping > 0 then return "taken" end
    tx:exec(INSERT, nights)
    return "booked"
  end)
end, { violation = "one guest gets the room" })

local NO_OVERLAP = [[
  CREATE EXTENSION btree_gist;
  ALTER TABLE stays ADD EXCLUDE USING gist (room WITH =, nights WITH &&)]]

-- An exclusion constraint can. But each INSERT adds its entry to the index before it looks for
-- others, so the two may wait for each other, and one then fails with a deadlock in place of 23P01.
scenario("half a fix", NO_OVERLAP, function(db, nights)
  local ok, failure = pcall(db.exec, db, INSERT, nights)
  if ok then return "booked" end
  if failure.code == "23P01" then return "taken" end
  error(failure)
end, { violation = "uncaught error", message = "40P01" })

-- ON CONFLICT looks first, and so waits without holding anything.
scenario("fix", NO_OVERLAP, function(db, nights)
  return db:exec(INSERT .. " ON CONFLICT DO NOTHING", nights) == 1 and "booked" or "taken"
end)
