-- One statement makes a label or finds it, and must always answer with its id.
local riffle = require "riffle"

local function scenario(name, sql)
  riffle.scenario {
    name = name,
    store = "postgres",
    setup = function(db)
      db:exec "CREATE TABLE labels (id serial PRIMARY KEY, word text UNIQUE)" end,
    actors = { caller = riffle.times(2, function(db) return #db:query(sql, "red") end) },
    invariants = {
      ["each caller gets a row"] = function(_, results) return results.caller[1] == 1 end,
    },
  }
end

scenario("bug: each caller gets a row: the second arm reads from before the wait", [[
  WITH made AS (INSERT INTO labels (word) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id)
  SELECT id FROM made UNION ALL SELECT id FROM labels WHERE word = $1]])
