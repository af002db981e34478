-- Two tabs change different keys of one jsonb column.
local riffle = require "riffle"

---@param name string
---@param save fun(db: riffle.Db, key: string, value: string)
---@param expect riffle.Expect?
local function scenario(name, save, expect)
  riffle.scenario {
    name = "jsonb lost update: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE users (id int PRIMARY KEY, settings jsonb NOT NULL);
        INSERT INTO users VALUES (1, '{"theme": "light", "language": "en"}')]]
    end,
    actors = {
      theme = function(db) save(db, "theme", "dark") end,
      language = function(db) save(db, "language", "fr") end,
    },
    -- No invariant is needed: the row must end as it would if the tabs took turns.
    observe = function(db) return db:query("SELECT settings FROM users")[1].settings end,
    serial = true,
    expect = expect,
  }
end

-- Each writes back the whole document that it read, with the other's old value in it.
scenario("bug", function(db, key, value)
  db:transaction(function(tx)
    local settings = tx:query("SELECT settings FROM users WHERE id = 1")[1].settings
    settings[key] = value
    tx:exec("UPDATE users SET settings = $1 WHERE id = 1", settings)
  end)
end, { violation = "not serial" })

-- Merge in the UPDATE, which works on the newest version of the row.
scenario("fix", function(db, key, value)
  db:exec("UPDATE users SET settings = settings || $1::jsonb WHERE id = 1", { [key] = value })
end)
