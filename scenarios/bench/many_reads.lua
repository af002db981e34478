-- One actor reads n rows one at a time, while another changes the first.
--   --set n=N [--set transaction=true]
local riffle = require "riffle"

local n = riffle.params.n or 1000

local function read_all(db)
  local total = 0
  for id = 1, n do total = total + db:query("SELECT n FROM cells WHERE id = $1", id)[1].n end
  return total
end

riffle.scenario {
  name = "many reads",
  store = "postgres",
  setup = function(db)
    db:exec "CREATE TABLE cells (id int PRIMARY KEY, n int)"
    db:exec("INSERT INTO cells SELECT g, 1 FROM generate_series(1, $1::int) g", n)
  end,
  actors = {
    reader = function(db)
      return riffle.params.transaction and db:transaction(read_all) or read_all(db)
    end,
    writer = function(db) db:exec "UPDATE cells SET n = 2 WHERE id = 1" end,
  },
  invariants = { ["every row is read"] = function(_, results) return results.reader >= n end },
}
