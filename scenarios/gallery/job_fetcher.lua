-- Workers fetch jobs through a PL/pgSQL function. One call is one transaction, but not one step.
local riffle = require "riffle"

local SCHEMA = [[
CREATE TABLE jobs (id int PRIMARY KEY, worker text);

CREATE FUNCTION fetch_job(who text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  job int;
BEGIN
  SELECT id INTO job FROM jobs WHERE worker IS NULL ORDER BY id LIMIT 1 %s;
  UPDATE jobs SET worker = who WHERE id = job;
  RETURN job;
END $$;

INSERT INTO jobs VALUES (1), (2)]]

---@param worker string
local function fetch(worker)
  return function(db) return db:query("SELECT fetch_job($1) AS job", worker)[1].job end
end

---@param name string
---@param lock string
---@param expect riffle.Expect?
local function scenario(name, lock, expect)
  riffle.scenario {
    name = "job fetcher: " .. name,
    store = "postgres",
    setup = function(db) db:exec(SCHEMA:format(lock)) end,
    actors = { alice = fetch "alice", bob = fetch "bob" },
    invariants = {
      ["each has a job of their own"] = function(_, results)
        return results.alice ~= nil and results.bob ~= nil and results.alice ~= results.bob
      end,
    },
    expect = expect,
  }
end

-- Another worker can run between the SELECT and the UPDATE, and find the same job.
scenario("bug", "", { violation = "each has a job of their own" })

-- The lock lasts from the SELECT to the commit, and others pass on to the next job.
scenario("fix", "FOR UPDATE SKIP LOCKED")
