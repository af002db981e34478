-- Races inside one statement that runs outside a transaction.
local riffle = require "riffle"
local function count(db, sql) return db:query("SELECT count(*) AS n FROM " .. sql)[1].n end

local function enrol(db)
  db:exec [[
    INSERT INTO pupils SELECT 'ida' WHERE NOT EXISTS (SELECT 1 FROM pupils WHERE name = 'ida')]]
end
riffle.scenario {
  name = "bug: enrolled once: insert where not exists",
  store = "postgres",
  setup = function(db) db:exec "CREATE TABLE pupils (name text)" end,
  actors = { a = enrol, b = enrol },
  invariants = { ["enrolled once"] = function(db) return count(db, "pupils") == 1 end },
}

local function claim(db)
  local rows = db:query [[UPDATE chores SET taken = true
    WHERE id = (SELECT id FROM chores WHERE NOT taken ORDER BY id LIMIT 1) RETURNING id]]
  return rows[1] and rows[1].id or 0
end
riffle.scenario {
  name = "bug: claimed once: update by a subquery without a lock",
  store = "postgres",
  setup = function(db)
    db:exec [[
      CREATE TABLE chores (id int PRIMARY KEY, taken boolean);
      INSERT INTO chores VALUES (1, false)]]
  end,
  actors = { a = claim, b = claim },
  invariants = { ["claimed once"] = function(_, results) return results.a ~= results.b end },
}

local function number(db)
  db:exec "INSERT INTO receipts SELECT coalesce(max(n), 0) + 1 FROM receipts" end
riffle.scenario {
  name = "bug: uncaught error: the next number is max plus one",
  store = "postgres",
  setup = function(db) db:exec "CREATE TABLE receipts (n int PRIMARY KEY)" end,
  actors = { a = number, b = number },
  invariants = { ["two receipts"] = function(db) return count(db, "receipts") == 2 end },
}

local function tally(values)
  return function(db)
    db:transaction(function(tx)
      tx:exec("INSERT INTO tallies VALUES " .. values
        .. " ON CONFLICT (word) DO UPDATE SET n = tallies.n + 1")
    end)
  end
end
local function tallies(db) db:exec "CREATE TABLE tallies (word text PRIMARY KEY, n int)" end
local both = { ["both counted"] = function(db) return count(db, "tallies WHERE n = 2") == 2 end }
riffle.scenario {
  name = "bug: uncaught error: batch upserts in opposite orders deadlock",
  store = "postgres", setup = tallies, invariants = both,
  actors = { a = tally "('elm', 1), ('oak', 1)", b = tally "('oak', 1), ('elm', 1)" },
}
riffle.scenario {
  name = "ok: batch upserts in one order",
  store = "postgres", setup = tallies, invariants = both,
  actors = { a = tally "('elm', 1), ('oak', 1)", b = tally "('elm', 1), ('oak', 1)" },
}

local function enrol_safely(db)
  db:exec "INSERT INTO pupils VALUES ('ida') ON CONFLICT DO NOTHING" end
riffle.scenario {
  name = "ok: a unique key with do nothing",
  store = "postgres",
  setup = function(db) db:exec "CREATE TABLE pupils (name text PRIMARY KEY)" end,
  actors = { a = enrol_safely, b = enrol_safely },
  invariants = { ["enrolled once"] = function(db) return count(db, "pupils") == 1 end },
}
