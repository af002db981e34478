-- Each bug here needs a plan, or a moment inside a statement, that PostgreSQL 15 was seen to have.
local riffle = require "riffle"

local SCHEMA = [[
  CREATE TABLE jobs (id int PRIMARY KEY, code int UNIQUE, done int NOT NULL DEFAULT 0);
  CREATE TABLE logs (id int PRIMARY KEY, n int NOT NULL DEFAULT 0);
  INSERT INTO jobs VALUES (1), (2);
  INSERT INTO logs VALUES (1), (2)]]

-- Each actor runs its statements in a transaction, and returns the count of the last.
local function scenario(name, a, b, holds)
  local function actor(statements)
    return function(db)
      return db:transaction(function(tx)
        local count
        for _, sql in ipairs(statements) do count = tx:exec(sql) end
        return count
      end)
    end
  end
  riffle.scenario {
    name = name, store = "postgres",
    setup = function(db) db:exec(SCHEMA) end,
    actors = { a = actor(a), b = actor(b) },
    invariants = { holds = function(db, results) return not holds or holds(results, db) end },
  }
end

local function one_each(results) return results.a == 1 and results.b == 1 end

local NEXT = "SELECT id FROM jobs WHERE done = 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED"
local update = { "UPDATE jobs SET done = 1 FROM (" .. NEXT .. ") n WHERE jobs.id = n.id" }
scenario("bug: holds: a LIMIT in FROM runs again", update, update, one_each)
local delete = { "DELETE FROM jobs USING (" .. NEXT .. ") n WHERE jobs.id = n.id" }
scenario("bug: holds: a LIMIT in USING runs again", delete, delete, one_each)
local with = { "WITH n AS (" .. NEXT .. ") DELETE FROM jobs WHERE id IN (SELECT id FROM n)" }
scenario("ok: a LIMIT in WITH runs once", with, with, one_each)

local ALL = "SELECT id FROM jobs ORDER BY id FOR UPDATE"
local LOG_ALL = "UPDATE logs SET n = n + 1 FROM (" .. ALL .. ") j WHERE logs.id = j.id"
local by_key = { "UPDATE jobs SET done = 1 WHERE id = 2", "UPDATE logs SET n = 5 WHERE id = 1" }
scenario("bug: uncaught error: a join writes before its subquery has locked all",
  { LOG_ALL }, by_key)
scenario("bug: uncaught error: IN stops reading its subquery at the match",
  { "UPDATE logs SET n = 1 WHERE n = 0 AND id + 0 = 1 AND id IN (" .. ALL .. ")",
    "UPDATE jobs SET done = 1 WHERE id = 2" }, by_key)
scenario("ok: the locks have a statement of their own", { ALL, LOG_ALL }, by_key)
local sorted = { "UPDATE jobs SET done = done + 1 WHERE id IN (" .. ALL .. ")" }
scenario("ok: a sorted subquery locks the rows that are written", sorted,
  { "UPDATE jobs SET done = 1 WHERE id = 1", "UPDATE jobs SET done = 1 WHERE id = 2" })

local function try_sorted(order)
  return { "SELECT id FROM jobs WHERE pg_try_advisory_lock(id) ORDER BY " .. order .. " LIMIT 1",
    "SELECT 1 WHERE pg_advisory_unlock(1) AND pg_advisory_unlock(2)" }
end
local function held_both(results) return results.a == 1 end
scenario("bug: holds: an index stops a locking WHERE at the LIMIT", try_sorted "id", {}, held_both)
scenario("ok: a sort tries a locking WHERE on every row", try_sorted "done, id", {}, held_both)

local function upsert(target)
  return { "INSERT INTO jobs VALUES (3, 30) ON CONFLICT " .. target .. " DO NOTHING" }
end
scenario("bug: uncaught error: an upsert meets its twin in a second unique index",
  upsert "(id)", upsert "(id)")
scenario("ok: an upsert with every index as its arbiter", upsert "", upsert "")

-- The claim stops at job 2, so it has no conflict with job 3, and nothing forces a 40001.
local function claim_beside_a_count(name, order)
  local function serializable(work)
    return function(db)
      local ok, result = pcall(db.transaction, db, work, { isolation = "serializable" })
      return ok and result
    end
  end
  riffle.scenario {
    name = name, store = "postgres",
    setup = function(db) db:exec(SCHEMA) end,
    actors = {
      count = serializable(function(tx)
        tx:exec "INSERT INTO jobs VALUES (3); SELECT FROM jobs WHERE id = 1 FOR SHARE"
        return tx:query("SELECT sum(done) AS n FROM jobs")[1].n
      end),
      claim = serializable(function(tx)
        local job = tx:query((NEXT:gsub("BY id", "BY " .. order)))[1]
        tx:exec("UPDATE jobs SET done = 1 WHERE id = $1", job.id)
        return job.id
      end),
    },
    invariants = {
      holds = function(_, results) return results.count ~= 0 or results.claim ~= 2 end,
    },
  }
end
claim_beside_a_count("bug: holds: a serializable scan stops early in an index", "id")
claim_beside_a_count("ok: a serializable sort reads every row", "done, id")
