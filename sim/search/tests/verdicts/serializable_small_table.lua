-- PostgreSQL scans a small analyzed table, so serializable reads of different rows conflict.
local riffle = require "riffle"
local function bump(id, attempts)
  return function(db)
    db:transaction(function(tx)
      tx:exec("UPDATE jars SET n = $2 WHERE id = $1", id,
        tx:query("SELECT n FROM jars WHERE id = $1", id)[1].n + 1)
    end, { attempts = attempts })
  end
end
local function scenario(name, attempts)
  riffle.scenario {
    name = name, store = "postgres", isolation = "serializable",
    setup = function(db)
      db:exec [[
        CREATE TABLE jars (id int PRIMARY KEY, n int);
        INSERT INTO jars VALUES (1, 0), (2, 0);
        ANALYZE jars]]
    end,
    actors = { a = bump(1, attempts), b = bump(2, attempts) },
    invariants = { ["both counted"] = function(db)
      return db:query("SELECT sum(n) AS n FROM jars")[1].n == 2 end },
  }
end
scenario("bug: uncaught error: serializable with no retry", 1)
scenario("ok: serializable with retries", 3)
