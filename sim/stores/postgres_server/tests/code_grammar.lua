-- Random concurrent programs with functions, triggers and policies.
--
-- Each is a program of grammar.lua, some of whose statements call the functions below or are moved
-- into a function of their own, on tables that have drawn some triggers and policies. What the
-- triggers log is a bag, so that it does not hang on the order in which a plan reads rows.
local generate = require "grammar"

local function pick(list) return list[math.random(#list)] end
local function chance(percent) return math.random(100) <= percent end

-- In a template, <a|b> is one of its choices.
local function expand(template)
  return (template:gsub("<([^<>]*|[^<>]*)>", function(choices)
    local list = {}
    for choice in (choices .. "|"):gmatch "([^|]*)|" do list[#list + 1] = choice end
    return pick(list)
  end))
end

local function plpgsql(signature, body)
  return ("CREATE FUNCTION %s LANGUAGE plpgsql AS $$ %s $$"):format(signature, body)
end

-- Each with the name by which a statement shows that it needs it.
local FUNCTIONS = {
  { "total", "CREATE FUNCTION total() RETURNS bigint <VOLATILE|STABLE> LANGUAGE sql"
    .. "<| SECURITY DEFINER> AS 'SELECT sum(v) FROM p'" },
  { "value_of", plpgsql("value_of(k int) RETURNS int <VOLATILE|STABLE>",
    "BEGIN RETURN (SELECT v FROM p WHERE id = k); END") },
  { "bump", plpgsql("bump(k int, n int) RETURNS int<|| SECURITY DEFINER>",
    "DECLARE seen int; BEGIN SELECT v INTO< STRICT|> seen FROM p"
    .. " WHERE id = k<| FOR UPDATE| FOR SHARE>;"
    .. " UPDATE p SET v = <seen|v> + n WHERE id = k; RETURN seen; END") },
  { "put", plpgsql("put(k int, n int) RETURNS int",
    "BEGIN FOR try IN 1..2 LOOP UPDATE p SET v = v + n WHERE id = k;"
    .. " IF FOUND THEN RETURN try; END IF;"
    .. " BEGIN INSERT INTO p VALUES (k, n, NULL); RETURN -try; EXCEPTION WHEN unique_violation THEN"
    .. " END; END LOOP; RETURN 0; END") },
  { "move", plpgsql("move(a int, b int) RETURNS text",
    "BEGIN UPDATE p SET v = v + 1 WHERE id = b; UPDATE p SET v = v - 1 WHERE id = a;"
    .. " IF (SELECT min(v) FROM p) = 0 THEN RAISE 'empty'; END IF; RETURN 'moved';"
    .. "<| EXCEPTION WHEN raise_exception OR serialization_failure THEN RETURN SQLSTATE;> END") },
  { "sweep", plpgsql("sweep() RETURNS SETOF int",
    "DECLARE r record; BEGIN FOR r IN SELECT * FROM p ORDER BY id<| DESC><| FOR UPDATE| FOR UPDATE"
    .. " SKIP LOCKED> LOOP UPDATE p SET v = r.v * 2 WHERE id = r.id; RETURN NEXT r.v;"
    .. "<| EXIT;> END LOOP; END") },
  { "claim", plpgsql("claim(n int, OUT k int)",
    "BEGIN <|PERFORM pg_advisory_xact_lock(1); >SELECT id INTO k FROM p"
    .. " WHERE v IN (1, 2) ORDER BY id"
    .. "<| FOR UPDATE| FOR UPDATE SKIP LOCKED| FOR UPDATE NOWAIT>;"
    .. " EXECUTE 'UPDATE p SET v = $1 WHERE id = $2' USING n * 10, k;"
    .. "<| EXCEPTION WHEN lock_not_available THEN k := -1;> END") },
}

local CALLS = {
  writes = {
    "SELECT bump(@key, @N) AS r",
    "SELECT put(@new, @N) AS r",
    "SELECT move(@K, @J) AS r",
    "SELECT * FROM sweep() r",
    "SELECT claim(@N) AS r",
    "UPDATE p SET @set WHERE id = @key@back",
  },
  snapshots = {
    "UPDATE p SET v = <total()|value_of(@J)> + @N WHERE id = @K RETURNING v, total() AS after",
    "UPDATE p SET v = value_of(3 - id) + @N WHERE id BETWEEN 1 AND 2 RETURNING id, v",
    "UPDATE p SET v = v + bump(@key, 1) WHERE id = @K@back",
    "SELECT bump(@K, @N) AS r, total() AS after, (SELECT sum(v) FROM p) AS before",
    "SELECT total() AS r FROM (SELECT FROM p WHERE id = @key @lock) locked",
    "INSERT INTO p VALUES (@new, total(), NULL) ON CONFLICT (id) DO UPDATE SET v = total()@back",
    "UPDATE p SET @set WHERE id = @key",
  },
}

local LOG = "INSERT INTO log SELECT concat_ws(' ', TG_NAME, TG_OP, %s); RETURN coalesce(NEW, OLD);"
local EVENTS = "<INSERT|UPDATE|UPDATE OF v|DELETE|INSERT OR UPDATE|INSERT OR UPDATE OR DELETE>"

-- How each is declared, and its body.
local TRIGGERS = {
  { "<BEFORE|AFTER> " .. EVENTS .. " ON p FOR EACH ROW", LOG:format "OLD.v, NEW.v" },
  { "<BEFORE|AFTER> " .. EVENTS .. " ON p", LOG:format "(SELECT sum(v) FROM p)" },
  { "<BEFORE|AFTER> UPDATE ON p FOR EACH ROW WHEN (OLD.v != NEW.v)", LOG:format "OLD.id, NEW.v" },
  { "<BEFORE|AFTER> " .. EVENTS .. " ON p<| FOR EACH ROW| FOR EACH ROW>",
    "UPDATE tally SET n = <n|(SELECT n FROM tally WHERE id = 1)> + 1 WHERE id = 1;"
    .. " RETURN coalesce(NEW, OLD);" },
  { "BEFORE <UPDATE|INSERT OR UPDATE> ON p FOR EACH ROW",
    "IF NEW.v = <0|2|OLD.v> THEN RETURN NULL; END IF;"
    .. " <NEW.v := NEW.v + coalesce(OLD.v, 0)|NEW.u := NEW.u + 100>; RETURN NEW;" },
  { "<BEFORE|AFTER> " .. EVENTS .. " ON p FOR EACH ROW",
    "<|PERFORM FROM tally WHERE id = 1 FOR UPDATE; >IF (SELECT sum(v) FROM p) NOT BETWEEN 2 AND 5"
    .. " THEN RAISE 'out of bounds'; END IF; RETURN coalesce(NEW, OLD);" },
  { "AFTER " .. EVENTS .. " ON p DEFERRABLE<| INITIALLY DEFERRED| INITIALLY DEFERRED> FOR EACH ROW",
    "UPDATE tally SET n = (SELECT sum(v) FROM p) WHERE id = 1;"
    .. " IF (SELECT n FROM tally WHERE id = 1) NOT BETWEEN 2 AND 9 THEN RAISE 'no'; END IF;"
    .. " RETURN NULL;" },
  { "AFTER <INSERT|UPDATE> ON p REFERENCING NEW TABLE changed",
    "UPDATE tally SET n = n + (SELECT coalesce(sum(v), 100) FROM changed) WHERE id = 1;"
    .. " RETURN NULL;" },
  { "AFTER UPDATE ON p FOR EACH ROW WHEN (NEW.id = 1)",
    "UPDATE p SET v = v + NEW.v WHERE id = 2; RETURN NULL;" },
  { "<BEFORE|AFTER> " .. EVENTS:gsub("OF v", "OF pid") .. " ON c FOR EACH ROW",
    LOG:format "OLD.pid, NEW.pid" },
}

local POLICIES = {
  "USING (v <BETWEEN 1 AND 3|IN (1, 2, 10)|% 2 = 1>)<| WITH CHECK (true)>",
  "FOR SELECT USING (<true|v != 2>)",
  "FOR UPDATE USING (v != <2|3>)<| WITH CHECK (v != 0)>",
  "FOR INSERT WITH CHECK (id = 3)",
  "FOR DELETE USING (id = 1)",
  "USING (id = 1 OR EXISTS (SELECT FROM tally WHERE tally.id = 1 AND n = 0))",
  "AS RESTRICTIVE USING (v != 20)",
}

-- A role that every server has, so that none need be made.
local ROLE = "pg_read_all_data"

local function gives_rows(sql)
  local outline = sql:gsub("%b()", "()")
  return outline:find "^SELECT" or outline:find "RETURNING" or outline:find "^WITH.*%) SELECT"
end

-- The same statement as the body of a function or a DO block.
local function wrap(program, sql)
  local name = "wrapped_" .. #program.setup
  if sql:find ";" or not (sql:find "^%u+ " and sql:find " [pcq]%f[%W]") then return sql end
  if not gives_rows(sql) and chance(30) then return ("DO $$ BEGIN %s; END $$"):format(sql) end
  local body = "DECLARE r record; n int; s text := ''; BEGIN "
    .. (gives_rows(sql) and "FOR r IN %s LOOP s := s || r; END LOOP;" or
      "%s; GET DIAGNOSTICS n = ROW_COUNT; s := n;"):format(sql)
    .. expand " RETURN s;<| EXCEPTION WHEN integrity_constraint_violation THEN RETURN SQLSTATE;>"
  table.insert(program.setup, plpgsql(name .. "() RETURNS text", body .. " END"))
  return ("SELECT %s() AS r"):format(name)
end

local function add_trigger(program, name, has_child)
  local trigger = TRIGGERS[math.random(#TRIGGERS - (has_child and 0 or 1))]
  local kind = trigger[1]:find "DEFERRABLE" and "CONSTRAINT TRIGGER" or "TRIGGER"
  table.insert(program.setup,
    plpgsql(name .. "() RETURNS trigger", "BEGIN " .. expand(trigger[2]) .. " END"))
  table.insert(program.setup,
    ("CREATE %s %s %s EXECUTE FUNCTION %s()"):format(kind, name, expand(trigger[1]), name))
end

local function add_policies(program, tables)
  table.insert(program.setup, "ALTER TABLE p ENABLE ROW LEVEL SECURITY")
  table.insert(program.setup, ("GRANT ALL ON %s TO PUBLIC"):format(tables))
  for i = 1, math.random(3) do
    local policy = POLICIES[i == 1 and chance(70) and 1 or math.random(#POLICIES)]
    table.insert(program.setup, ("CREATE POLICY rule_%d ON p %s"):format(i, expand(policy)))
  end
  table.insert(program.actors.a, 1, "SET ROLE " .. ROLE)
  if chance(30) then table.insert(program.actors.b, 1, "SET ROLE " .. ROLE) end
end

---@param seed integer
---@return Program
return function(seed)
  local program = generate(seed, seed % 2 == 0 and CALLS or nil)
  local made, used = table.concat(program.setup, " "), ""
  for _, name in ipairs { "a", "b", "c" } do
    local script = program.actors[name] or {}
    used = used .. table.concat(script, " ")
    for i, sql in ipairs(script) do script[i] = chance(25) and wrap(program, sql) or sql end
  end
  for _, definition in ipairs(FUNCTIONS) do
    if used:find(definition[1] .. "%(") then table.insert(program.setup, expand(definition[2])) end
  end
  table.insert(program.setup, "CREATE TABLE log (what text);"
    .. " CREATE TABLE tally (id int PRIMARY KEY, n bigint); INSERT INTO tally VALUES (1, 0)")
  table.insert(program.observe, "SELECT n, (SELECT string_agg(what, ', ' ORDER BY what COLLATE"
    .. ' "C") FROM log) AS log FROM tally')
  local has_child, has_policies = made:find "TABLE c ", chance(30)
  for i = 1, math.random(seed % 2 == 0 and 0 or 1, 2) do
    add_trigger(program, "trigger_" .. i, has_child)
  end
  if has_policies then add_policies(program, "p, log, tally" .. (has_child and ", c" or "")) end
  return program
end
