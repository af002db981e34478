-- Two requests sign up with the same address.
local riffle = require "riffle"

local EMAIL = "kit@example.com"

---@param name string
---@param index string
---@param sign_up fun(db: riffle.Db): string
---@param expect riffle.Expect?
local function scenario(name, index, sign_up, expect)
  riffle.scenario {
    name = "check then insert: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec "CREATE TABLE users (id serial PRIMARY KEY, email text NOT NULL)"
      db:exec(index)
    end,
    actors = { phone = sign_up, laptop = sign_up },
    invariants = {
      ["one account"] = function(db)
        local count = #db:query "SELECT id FROM users"
        return count == 1, "there are " .. count
      end,
    },
    expect = expect,
  }
end

-- A SELECT does not see an INSERT that has yet to commit, so both find the address free.
scenario("bug", "CREATE INDEX ON users (email)", function(db)
  return db:transaction(function(tx)
    if #tx:query("SELECT id FROM users WHERE email = $1", EMAIL) > 0 then return "taken" end
    tx:exec("INSERT INTO users (email) VALUES ($1)", EMAIL)
    return "created"
  end)
end, { violation = "one account" })

-- Let a unique index decide. The second INSERT waits for the first, and then does nothing.
scenario("fix", "CREATE UNIQUE INDEX ON users (email)", function(db)
  local added = db:exec("INSERT INTO users (email) VALUES ($1) ON CONFLICT DO NOTHING", EMAIL)
  return added == 1 and "created" or "taken"
end)
