-- Without ORDER BY, an update moves a row to the end of a scan.
local riffle = require "riffle"
local function restock(order)
  return function(db)
    db:transaction(function(tx)
      for _, bin in ipairs(tx:query("SELECT id FROM bins" .. order)) do
        tx:exec("UPDATE bins SET n = n + 1 WHERE id = $1", bin.id)
      end
    end)
  end
end
local function scenario(name, order)
  riffle.scenario {
    name = name, store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE bins (id int PRIMARY KEY, n int);
        INSERT INTO bins VALUES (1, 0), (2, 0)]] end,
    actors = { a = restock(order), b = restock(order), c = function(db)
      db:exec "UPDATE bins SET n = n + 1 WHERE id = 1" end },
    invariants = { ["all counted"] = function(db)
      return db:query("SELECT sum(n) AS n FROM bins")[1].n == 5 end },
  }
end
scenario("bug: uncaught error: locking in the order of an unsorted read deadlocks", "")
scenario("ok: locking in the order of a sorted read", " ORDER BY id")
