-- Two jobs each add to the counts of some tags, in one statement.
local riffle = require "riffle"

---@param name string
---@param order string
---@param expect riffle.Expect?
local function scenario(name, order, expect)
  ---@param tags string[]
  local function count(tags)
    return function(db)
      db:exec("INSERT INTO tags SELECT tag, 1 FROM unnest($1::text[]) tag " .. order
        .. " ON CONFLICT (name) DO UPDATE SET uses = tags.uses + 1", tags)
    end
  end

  riffle.scenario {
    name = "batch-upsert deadlock: " .. name,
    store = "postgres",
    -- Without this, a statement that need not wait runs in one piece, and the bug stays hidden.
    setup = function(db) db:exec "CREATE TABLE tags (name text PRIMARY KEY, uses int NOT NULL)" end,
    actors = { first = count { "lua", "sql" }, second = count { "sql", "lua" } },
    invariants = {
      ["both are counted"] = function(db)
        return #db:query "SELECT name FROM tags WHERE uses = 2" == 2
      end,
    },
    expect = expect,
  }
end

-- One statement still locks its rows one at a time, in the order in which they come.
scenario("bug", "", { violation = "uncaught error", message = "40P01" })

-- Sort each batch by its key.
scenario("fix", "ORDER BY tag")
