-- Random concurrent programs on a parent table p, its child c and a queue q.
--
-- No result of these families hangs on the plan, if the server is told to prefer index scans: a
-- statement that locks several rows either sorts them or reads a range of the primary key.
-- open_grammar.lua has the statements whose results do.

---@class Program
---@field isolation string
---@field setup string[]
---@field actors table<string, string[]>
---@field observe string[]
---@field goes_on boolean whether an actor continues after an error

local FEWEST_SCHEDULES, MOST_SCHEDULES = 5, 100

local function pick(list) return list[math.random(#list)] end
local function chance(percent) return math.random(100) <= percent end

-- In a template, <a|b> is one of its choices and @name is one of these. K and J are two keys that
-- differ, and N is the number of the actor.
local WORDS = {
  key = { "1", "1", "1", "2", "2", "3" },
  new = { "1", "3", "3", "3", "4" },
  code = { "10", "20", "30", "30" },
  mode = { "UPDATE", "UPDATE", "NO KEY UPDATE", "SHARE", "SHARE", "KEY SHARE" },
  lock = { "FOR @mode", "FOR @mode", "FOR @mode", "FOR @mode NOWAIT", "FOR @mode SKIP LOCKED" },
  set = { "v = v + @N", "v = v * 2", "v = v - 1", "v = v - 1", "v = @N * 10", "v = v" },
  test = { "", "", " AND v = 1", " AND v > 0", " AND v < 3", " AND v % 2 = 1" },
  back = { "", " RETURNING id, v" },
  live = { "v > 0" },
  back_of_p = { "", " RETURNING p.id, p.v" },
  range = { "id BETWEEN 1 AND 2", "id BETWEEN 1 AND 4", "id BETWEEN 2 AND 4" },
  table_mode = { "ACCESS SHARE", "ROW SHARE", "ROW EXCLUSIVE", "SHARE UPDATE EXCLUSIVE", "SHARE",
    "SHARE", "SHARE ROW EXCLUSIVE", "EXCLUSIVE", "ACCESS EXCLUSIVE" },
  name = { "1", "1", "2", "0, 1" },
  upsert = { "DO NOTHING", "DO UPDATE SET v = p.v + excluded.v", "DO UPDATE SET v = excluded.v",
    "DO UPDATE SET v = p.v + 1 WHERE p.v = 1", "DO UPDATE SET u = excluded.u" },
}

local FAMILIES = {
  reads = {
    "SELECT id, v FROM p WHERE id = @key",
    "SELECT id, v, u FROM p ORDER BY id",
    "SELECT count(*) AS n, sum(v) AS total FROM p WHERE v > 0",
  },
  writes = {
    "UPDATE p SET @set WHERE id = @key@test@back",
    "UPDATE p SET @set WHERE id = @key@test@back",
    "UPDATE p SET @set WHERE id = @K; UPDATE p SET @set WHERE id = @J",
    "UPDATE p SET @set WHERE @range@test@back",
    "DELETE FROM p WHERE <id = @key|id = @key|@range>@test@back",
    "UPDATE p SET id = @new WHERE id = @key@back",
    "INSERT INTO p VALUES (@new, @N, NULL)",
  },
  row_locks = {
    "SELECT id, v FROM p WHERE id = @key@test @lock",
    "SELECT id, v FROM p WHERE id = @key@test @lock",
    "SELECT id, v FROM p WHERE v > 0 ORDER BY <id|id DESC|v, id|v DESC, id>< LIMIT 1|> @lock",
    "SELECT id FROM p ORDER BY id OFFSET 1 LIMIT 1 @lock",
    "UPDATE p SET <@set|@set|u = @code|id = id> WHERE id = @key@back",
  },
  unique_keys = {
    "INSERT INTO p VALUES (@new, @N, @code)",
    "INSERT INTO p VALUES (@N + 4, <0|1>, @code)",
    "INSERT INTO p VALUES (@K + 2, 1, NULL), (@J + 2, 1, NULL)",
    "INSERT INTO p SELECT @new, @N, @code WHERE NOT EXISTS (SELECT 1 FROM p WHERE u = 30)",
    "UPDATE p SET <u = @code|u = NULL|u = u + 10|v = 0> WHERE id = @key",
    "DELETE FROM p WHERE id = @key",
  },
  conflicts = {
    "INSERT INTO p VALUES (@new, @N, <NULL|@code>) ON CONFLICT (id) @upsert@back",
    "INSERT INTO p VALUES (@key, @N, NULL) ON CONFLICT ON CONSTRAINT p_pkey @upsert@back",
    "INSERT INTO p VALUES (@K + 1, 1, NULL), (@J + 1, 2, NULL) ON CONFLICT (id) @upsert@back",
    "INSERT INTO p VALUES (@N + 4, @N, @code) ON CONFLICT @arbiter @upsert@back",
    "INSERT INTO p VALUES (@new, @N, @code) ON CONFLICT DO NOTHING@back",
    "<DELETE FROM p|UPDATE p SET v = v + 1|UPDATE p SET id = 4> WHERE id = @key",
  },
  foreign_keys = {
    "INSERT INTO c VALUES (@N + 2, @key, 0)",
    "INSERT INTO c VALUES (3, @key, 0) ON CONFLICT (id) DO UPDATE SET w = c.w + 1",
    "UPDATE c SET <pid = @key|w = w + @N|pid = pid|pid = NULL> WHERE id = <1|2>",
    "DELETE FROM c WHERE id = <1|2>",
    "DELETE FROM p WHERE id = @key",
    "DELETE FROM p WHERE id = @key",
    "UPDATE p SET <id = @new|@set|u = @code> WHERE id = @key",
    "INSERT INTO p VALUES (@new, @N, NULL)",
    "SELECT id FROM <p|c> WHERE id = <1|2> @lock",
    "SET CONSTRAINTS ALL <IMMEDIATE|DEFERRED>",
  },
  joins = {
    "SELECT p.v, c.w FROM c JOIN p ON p.id = c.pid WHERE c.id = 1 FOR @mode< OF p| OF c|>",
    "SELECT p.v, c.w FROM c LEFT JOIN p ON p.id = c.pid WHERE c.id = 1 FOR @mode OF c",
    "UPDATE p SET v = v + c.w + 1 FROM c WHERE c.id = 1 AND p.id = c.pid RETURNING p.v, c.w",
    "UPDATE c SET w = w + p.v FROM p WHERE c.id = 1 AND p.id = c.pid AND p.v > 0 RETURNING w",
    "DELETE FROM c USING p WHERE c.id = 1 AND p.id = c.pid AND p.v = 1",
    "UPDATE c SET <w = w + @N|pid = 2> WHERE id = 1",
    "UPDATE p SET @set WHERE id = 1",
  },
  subqueries = {
    "UPDATE p SET v = (SELECT <sum|max>(v) FROM p) + 1 WHERE id = @key@back",
    "UPDATE p SET v = v - 1 WHERE id = @key AND (SELECT sum(v) FROM p) > 2@back",
    "UPDATE p SET @set WHERE id = (SELECT id FROM p WHERE v > 0 ORDER BY v, id LIMIT 1< @lock|>)"
      .. "@back",
    "DELETE FROM p WHERE id = (SELECT id FROM p ORDER BY id DESC LIMIT 1 @lock)@back",
    "UPDATE p SET v = v + (SELECT v FROM p WHERE id = @J @lock) WHERE id = @K@back",
    "SELECT sum(v) AS total FROM (SELECT v FROM p ORDER BY id @lock) locked",
    "INSERT INTO p SELECT max(id) + 1, count(*), NULL FROM p@back",
    "UPDATE p SET @set WHERE id = @key AND <|NOT >EXISTS (SELECT 1 FROM p o WHERE o.v > p.v)",
  },
  ctes = {
    "WITH l AS (SELECT id FROM p WHERE v > 0 ORDER BY id LIMIT 1 @lock) "
      .. "UPDATE p SET @set FROM l WHERE p.id = l.id RETURNING p.id, p.v",
    "WITH d AS (DELETE FROM p WHERE id = @key RETURNING *) INSERT INTO p SELECT @new, v, u FROM d",
    "WITH w AS (UPDATE p SET @set WHERE id = @key RETURNING v) "
      .. "SELECT w.v, (SELECT sum(v) FROM p) AS total FROM w",
    "WITH w AS (UPDATE p SET @set WHERE id = @K RETURNING v) "
      .. "UPDATE p SET v = p.v + w.v FROM w WHERE id = @J",
    "WITH i AS (INSERT INTO p VALUES (@new, @N, NULL) ON CONFLICT (id) DO NOTHING RETURNING id) "
      .. "SELECT id FROM i UNION ALL SELECT -id FROM p WHERE id = 3 ORDER BY 1",
    "WITH w AS (UPDATE p SET @set WHERE id = @key) SELECT v FROM p WHERE id = 1",
  },
  queues = {
    "INSERT INTO q (owner) VALUES (0) RETURNING id",
    "SELECT id FROM q WHERE owner = 0 ORDER BY id LIMIT <1|2> @lock",
    "UPDATE q SET owner = @N WHERE id = (SELECT id FROM q WHERE owner = 0 ORDER BY id LIMIT 1"
      .. "< FOR UPDATE SKIP LOCKED| FOR UPDATE|>) RETURNING id",
    "DELETE FROM q WHERE id = (SELECT min(id) FROM q) RETURNING id",
    "INSERT INTO q (owner) SELECT @N WHERE (SELECT count(*) FROM q) = 2",
    "SELECT nextval('q_id_seq') AS id",
  },
  advisory_locks = {
    "SELECT pg_advisory_xact_lock<|_shared>(@name) AS got",
    "SELECT pg_try_advisory_xact_lock<|_shared>(@name) AS got",
    "SELECT pg_<try_|>advisory_lock<|_shared>(@name) AS got",
    "SELECT pg_advisory_unlock<|_shared>(@name) AS freed",
    "SELECT pg_advisory_xact_lock(@name) AS got, v FROM p WHERE id = 1",
    "UPDATE p SET @set WHERE id = 1@back",
  },
  table_locks = {
    "LOCK TABLE p IN @table_mode MODE<|| NOWAIT>",
    "LOCK TABLE p IN @table_mode MODE",
    "SELECT id, v FROM p WHERE id = 1<| FOR SHARE>",
    "UPDATE p SET @set WHERE id = @key",
  },
}

local function names_of(families)
  local names = {}
  for name in pairs(families) do
    if name ~= "reads" then names[#names + 1] = name end
  end
  table.sort(names)
  return names
end

-- Each way of making u unique, with the ON CONFLICT target that names it.
local UNIQUE_KEYS = {
  { "CREATE UNIQUE INDEX ON p (u)", "(u)" },
  { "ALTER TABLE p ADD CONSTRAINT one_u UNIQUE (u)", "ON CONSTRAINT one_u" },
  { "CREATE UNIQUE INDEX ON p (u) WHERE v > 0", "(u) WHERE v > 0" },
  { "CREATE UNIQUE INDEX ON p ((u % 20))", "((u % 20))" },
  { "CREATE UNIQUE INDEX ON p (u, v)", "(v, u)" },
  { "ALTER TABLE p ADD UNIQUE (u) DEFERRABLE<| INITIALLY DEFERRED>" },
}

local function expand(template, words)
  local text, count = template:gsub("<([^<>]*|[^<>]*)>", function(choices)
    local list = {}
    for choice in (choices .. "|"):gmatch "([^|]*)|" do list[#list + 1] = choice end
    return pick(list)
  end)
  local more
  text, more = text:gsub("@([%a_]+)", function(name) return words[name] or pick(WORDS[name]) end)
  return count + more > 0 and expand(text, words) or text
end

local function new_script(templates, number, length, arbiter)
  local script = {}
  for i = 1, length do
    local first = math.random(2)
    script[i] = expand(chance(12) and pick(FAMILIES.reads) or pick(templates),
      { N = number, K = first, J = 3 - first, arbiter = arbiter })
  end
  if chance(length == 1 and 45 or 12) then return script end
  if length > 1 and chance(25) then
    local start = math.random(length)
    table.insert(script, math.random(start, length) + 1,
      expand("<ROLLBACK TO|ROLLBACK TO|RELEASE> SAVEPOINT s", {}))
    table.insert(script, start, "SAVEPOINT s")
  end
  table.insert(script, 1, chance(8) and "BEGIN ISOLATION LEVEL REPEATABLE READ" or "BEGIN")
  table.insert(script, chance(85) and "COMMIT" or "ROLLBACK")
  return script
end

-- The interleavings of the statements, of which BEGIN costs none.
local function count_schedules(actors)
  local schedules, steps = 1, 0
  for _, script in pairs(actors) do
    local _, count = table.concat(script, ";"):gsub(";", "")
    for i = 1, count + (script[1]:find "^BEGIN" and 0 or 1) do
      steps = steps + 1
      schedules = schedules * steps // i
    end
  end
  return schedules
end

local function new_actors(templates, arbiter)
  local names = chance(30) and { "a", "b", "c" } or { "a", "b" }
  while true do
    local actors = {}
    for number, name in ipairs(names) do
      actors[name] = new_script(templates, number, math.random(5 - #names), arbiter)
    end
    local schedules = count_schedules(actors)
    if schedules >= FEWEST_SCHEDULES and schedules <= MOST_SCHEDULES then return actors end
  end
end

-- Only the tables and indexes that the actors use are made, as each schedule makes them again.
local function add_schema(program, unique_key, open)
  local used = ""
  for _, script in pairs(program.actors) do used = used .. table.concat(script, " ") .. " " end
  local function add(template) table.insert(program.setup, (expand(template, {}))) end
  add "CREATE TABLE p (id int PRIMARY KEY, v int NOT NULL<| CHECK (0 = least(v, 0))>, u int)"
  if used:find "%f[%d][123]0%f[%D]" or used:find " u " then add(unique_key) end
  add "INSERT INTO p VALUES (1, 1, 10), (2, 2, 20)"
  if open and chance(40) then add "INSERT INTO p VALUES (3, <1|2>, NULL)" end
  if open and chance(25) then add "CREATE INDEX ON p (v)" end
  if used:find " c " then
    add("CREATE TABLE c (id int PRIMARY KEY, pid int DEFAULT 2 REFERENCES p"
      .. "<| ON DELETE CASCADE| ON DELETE SET NULL| ON DELETE RESTRICT| ON DELETE SET DEFAULT>"
      .. "<|| ON UPDATE CASCADE| ON UPDATE SET NULL| ON UPDATE RESTRICT>"
      .. "<||| DEFERRABLE| DEFERRABLE INITIALLY DEFERRED>, w int NOT NULL)")
    add "INSERT INTO c VALUES (1, 1, 0)<|, (2, 2, 0)>"
    if open then add "INSERT INTO c VALUES (0, <1|1|2>, <0|1>)" end
    if open and chance(40) then add "CREATE INDEX ON c (pid)" end
    table.insert(program.observe, "SELECT * FROM c ORDER BY id")
  end
  if used:find "[ ']q[ _)]" then
    add "CREATE TABLE q (id serial PRIMARY KEY, owner int NOT NULL)"
    add "INSERT INTO q (owner) VALUES (0), (0)"
    table.insert(program.observe, "SELECT * FROM q ORDER BY id")
  end
end

---@param seed integer
---@param open? table<string, string[]> further families, of which the program then mostly has one
---@return Program
return function(seed, open)
  math.randomseed(seed)
  local templates = {}
  local unique_key = pick(UNIQUE_KEYS)
  for i = 1, math.random(2) do
    local families = open and chance(i == 1 and 80 or 40) and open or FAMILIES
    local name = chance(10) and "writes" or pick(names_of(families))
    table.move(families[name], 1, #families[name], #templates + 1, templates)
    -- ON CONFLICT refuses a key that can be deferred.
    if name == "conflicts" then unique_key = UNIQUE_KEYS[math.random(#UNIQUE_KEYS - 1)] end
  end
  local program = {
    isolation = pick { "read committed", "read committed", "repeatable read", "serializable" },
    actors = new_actors(templates, unique_key[2]),
    setup = {},
    observe = { "SELECT * FROM p ORDER BY id" },
    goes_on = chance(50),
  }
  add_schema(program, unique_key[1], open)
  return program
end
