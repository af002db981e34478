-- Correct code that an open order, a moving clock or chance must not condemn.
local riffle = require "riffle"

local function scenario(name, actor, holds)
  riffle.scenario {
    name = "ok: " .. name, store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE hives (id int PRIMARY KEY, bees int NOT NULL,
          seen timestamptz NOT NULL DEFAULT now());
        CREATE TABLE visits (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), code bigint UNIQUE,
          at timestamptz DEFAULT now());
        INSERT INTO hives (id, bees) VALUES (1, 1), (2, 2), (3, 3)]]
    end,
    actors = { a = actor, b = actor },
    invariants = { holds = function(db, results) return db:query(holds, results.a,
      results.b)[1].holds end },
  }
end

scenario("one bulk update twice, on rows that nobody else moves",
  function(db) return db:exec "UPDATE hives SET bees = bees + 1" end,
  "SELECT sum(bees) = 6 + $1::int + $2::int AS holds FROM hives")

scenario("an unsorted read that is only added up", function(db)
  local total = 0
  for _, hive in ipairs(db:query "SELECT bees FROM hives") do total = total + hive.bees end
  return total
end, "SELECT $1::int = 6 AND $2::int = 6 AS holds")

scenario("now() is one value within a transaction", function(db)
  return db:transaction(function(tx)
    local id = tx:query("INSERT INTO visits DEFAULT VALUES RETURNING id")[1].id
    return #tx:query("SELECT id FROM visits WHERE id = $1 AND at = now()", id)
  end)
end, "SELECT $1::int = 1 AND $2::int = 1 AS holds")

scenario("a fresh row has not expired",
  function(db) return #db:query "SELECT id FROM hives WHERE seen < now() - interval '1 minute'" end,
  "SELECT $1::int = 0 AND $2::int = 0 AS holds")

scenario("long random codes do not collide",
  function(db) return db:exec("INSERT INTO visits (code) VALUES ($1)", math.random(1 << 52)) end,
  "SELECT count(*) = $1::int + $2::int AS holds FROM visits")
