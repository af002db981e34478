-- What a recording cannot show of functions: switches inside them, real deadlocks and draws.
local riffle = require "riffle"

local TABLE = "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0);"

-- An actor that gives the column r of its statement, or the SQLSTATE.
local function call(sql)
  if type(sql) == "function" then return sql end
  return function(db)
    local done, rows = pcall(db.query, db, sql)
    if done then return rows[1].r end
    return rows.code
  end
end

-- The results of a and b, joined by a space, must be exactly those of the list.
local function scenario(name, schema, a, b, results)
  local function seen(_, actual) return ("%s %s"):format(actual.a, actual.b) end
  local reachable = {}
  for _, result in ipairs(results) do
    reachable[result] = function(...) return seen(...) == result end
  end
  riffle.scenario {
    name = name,
    store = "postgres",
    setup = function(db) db:exec(TABLE .. schema) end,
    actors = { a = call(a), b = call(b) },
    reachable = reachable,
    invariants = { ["no other result"] = function(...) return reachable[seen(...)] ~= nil end },
  }
end

local function function_of(head, body)
  return ("CREATE FUNCTION %s LANGUAGE plpgsql AS $$ BEGIN %s END $$;"):format(head, body)
end

local READ_TWICE = "RETURN (SELECT v FROM t WHERE id = 1)::text || later();"
local LATER = "RETURN (SELECT v FROM t WHERE id = 1);"
local WRITE = "UPDATE t SET v = 1 WHERE id = 1 RETURNING v AS r"
local SEEN = { VOLATILE = { "00 1", "01 1", "11 1" }, STABLE = { "00 1", "11 1" } }
for volatility, results in pairs(SEEN) do
  scenario("a commit falls between the reads of a function that is " .. volatility,
    function_of("later() RETURNS int " .. volatility, LATER)
    .. function_of("twice() RETURNS text STABLE", READ_TWICE),
    "SELECT twice() AS r", WRITE, results)
end

local CROSS = [[
  UPDATE t SET v = v + 1 WHERE id = k; UPDATE t SET v = v + 1 WHERE id = 3 - k; RETURN 'both';
  EXCEPTION WHEN %s THEN RETURN 'caught';]]
local VICTIM = { deadlock_detected = "caught", OTHERS = "caught", no_data_found = "40P01" }
for handler, caught in pairs(VICTIM) do
  scenario("a deadlock meets WHEN " .. handler,
    function_of("f(k int) RETURNS text", CROSS:format(handler)),
    "SELECT f(1) AS r", "SELECT f(2) AS r", { "both both", "both " .. caught, caught .. " both" })
end

for setting, ending in pairs { lock_timeout = "caught", statement_timeout = "57014" } do
  scenario(setting .. " meets WHEN OTHERS",
    function_of("f() RETURNS text", "UPDATE t SET v = 2 WHERE id = 1; RETURN 'done';"
      .. " EXCEPTION WHEN OTHERS THEN RETURN 'caught';"),
    ("SET %s = 10; SELECT f() AS r"):format(setting), WRITE, { "done 1", ending .. " 1" })
end

scenario("an actor catches a denial, and a RAISE of any code",
  "CREATE ROLE guest;" .. function_of("f() RETURNS int", "RAISE undefined_column;"),
  "SET ROLE guest; SELECT v AS r FROM t", "SELECT f() AS r", { "42501 42703" })

scenario("random() is tried at both ends and between", "",
  "SELECT floor(random() * 3)::int AS r", "SELECT random() < 0.001 AS r",
  { "0 true", "1 true", "2 true", "0 false", "1 false", "2 false" })

local INSERT = "INSERT INTO ids VALUES (md5(random()::text)), (pg_backend_pid()) RETURNING 1 AS r"
scenario("draws and connections differ", "CREATE TABLE ids (id text PRIMARY KEY)", INSERT, INSERT,
  { "1 1" })

local function as(role)
  return function(db)
    db:exec("SET ROLE " .. role)
    return call "SELECT count(*) AS r FROM t"(db)
  end
end
for role, result in pairs { member = 1, guest = "42501" } do
  scenario("one statement is planned for the superuser and for a " .. role,
    [[CREATE ROLE member; CREATE ROLE guest; GRANT SELECT ON t TO member;
      ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (id = 1)]],
    as "postgres", as(role), { "2 " .. result })
end

local function pair(name, a, b, results)
  scenario(name, "CREATE TABLE u (id int);" .. function_of("a() RETURNS int", a)
    .. function_of("b() RETURNS int", b), "SELECT a() AS r", "SELECT b() AS r", results)
end

local DEADLOCK = { "1 2", "40P01 2", "1 40P01" }
pair("tables are locked in opposite orders",
  "LOCK t; LOCK u; RETURN 1;", "TRUNCATE u, t; RETURN 2;", DEADLOCK)
pair("a table's shared lock is followed by a write",
  "LOCK u IN SHARE MODE; INSERT INTO u VALUES (1); RETURN 1;",
  "LOCK u IN SHARE MODE; INSERT INTO u VALUES (2); RETURN 2;", DEADLOCK)
pair("a table's lock is met before the commit",
  "LOCK t; RETURN 1;", "LOCK t NOWAIT; RETURN 2;", { "1 2", "1 55P03" })

local TRY = "RETURN pg_try_advisory_xact_lock(1)::int;"
pair("an advisory lock is met before the commit", TRY, TRY, { "1 1", "0 1", "1 0" })

local FAIL = "PERFORM FROM t WHERE id = 1 FOR UPDATE; RAISE 'no';"
local SKIP = "RETURN (SELECT id FROM t ORDER BY id FOR UPDATE SKIP LOCKED LIMIT 1);"
pair("a row's lock is met before an error frees it", FAIL, SKIP, { "P0001 1", "P0001 2" })
pair("a row's lock is met before a handler frees it",
  FAIL .. " EXCEPTION WHEN OTHERS THEN RETURN 0;", SKIP, { "0 1", "0 2" })

scenario("a function changes the row of its UPDATE, before or after another's commit",
  function_of("bump() RETURNS int", "UPDATE t SET v = v + 1 WHERE id = 1; RETURN 1;"),
  "UPDATE t SET v = v + bump() WHERE id = 1 RETURNING v AS r", WRITE, { "27000 1" })
