-- PostgreSQL may run a subquery under IN again for each outer row, and its LIMIT then limits
-- nothing.
local riffle = require "riffle"

local NEXT = "SELECT id FROM chores WHERE NOT taken ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED"

local function scenario(name, sql)
  local function claim(db) return db:exec(sql) end
  riffle.scenario {
    name = name, store = "postgres",
    setup = function(db)
      db:exec "CREATE TABLE chores (id int PRIMARY KEY, taken boolean NOT NULL DEFAULT false)"
      db:exec "INSERT INTO chores VALUES (1); ANALYZE chores; INSERT INTO chores VALUES (2), (3)"
    end,
    actors = { a = claim, b = claim },
    invariants = { ["one each"] = function(_, results)
      return results.a == 1 and results.b == 1 end },
  }
end

scenario("bug: one each: under IN", "UPDATE chores SET taken = true WHERE id IN (" .. NEXT .. ")")
scenario("ok: as a scalar", "UPDATE chores SET taken = true WHERE id = (" .. NEXT .. ")")
scenario("ok: in a WITH", "WITH next AS (" .. NEXT
  .. ") UPDATE chores SET taken = true FROM next WHERE chores.id = next.id")
