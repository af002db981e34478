-- Two requests add the same tag, each in a single statement.
local riffle = require "riffle"

---@param name string
---@param index string
---@param sql string
---@param expect riffle.Expect?
local function scenario(name, index, sql, expect)
  local function add(db) db:exec(sql) end
  riffle.scenario {
    name = "INSERT WHERE NOT EXISTS: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec "CREATE TABLE tags (name text NOT NULL)"
      db:exec(index)
    end,
    actors = { alice = add, bob = add },
    invariants = { ["one tag"] = function(db) return #db:query "SELECT name FROM tags" == 1 end },
    expect = expect,
  }
end

-- One statement is not one moment. Both can take their snapshots before either has committed.
scenario("bug", "CREATE INDEX ON tags (name)",
  "INSERT INTO tags SELECT 'red' WHERE NOT EXISTS (SELECT FROM tags WHERE name = 'red')",
  { violation = "one tag" })

-- Only a unique index sees a row that has yet to commit.
scenario("fix", "CREATE UNIQUE INDEX ON tags (name)",
  "INSERT INTO tags VALUES ('red') ON CONFLICT DO NOTHING")
