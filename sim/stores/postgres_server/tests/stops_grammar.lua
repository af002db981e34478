-- Random programs of the statements for which a server claims to stop at every point that matters.

local SETUP = {
  "CREATE TABLE t (id int PRIMARY KEY, n int)",
  "CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES t ON DELETE CASCADE)",
  "CREATE TABLE log (id serial PRIMARY KEY, n int UNIQUE)",
  "INSERT INTO t VALUES (1, 0), (2, 0)",
}

-- K stands for a key that may or may not exist, and V for a value of this statement's own.
local STATEMENTS = {
  "SELECT * FROM t ORDER BY id",
  "SELECT * FROM log ORDER BY id",
  "SELECT n FROM t WHERE id = K FOR UPDATE",
  "SELECT n FROM t WHERE id = K FOR SHARE",
  "SELECT n FROM t WHERE id = K FOR UPDATE NOWAIT",
  "SELECT n FROM t WHERE id = K FOR UPDATE SKIP LOCKED",
  "SELECT id FROM t WHERE n = 0 ORDER BY id FOR UPDATE",
  "SELECT id FROM t WHERE n = 0 ORDER BY id LIMIT 1 FOR UPDATE",
  "SELECT pg_try_advisory_xact_lock(1) AS got",
  "UPDATE t SET n = n + V WHERE id = K RETURNING n",
  "UPDATE t SET n = V WHERE id = K AND n = 0",
  "UPDATE t SET n = 0 WHERE id = K AND n > 0",
  "UPDATE t SET n = (SELECT sum(n) + V FROM t) WHERE id = K",
  "UPDATE t SET n = n + V WHERE id >= K",
  "DELETE FROM t WHERE id = K",
  "DELETE FROM t WHERE id >= K AND n = 0",
  "DELETE FROM log WHERE n = K",
  "INSERT INTO t VALUES (K, V)",
  "INSERT INTO t VALUES (K, V) ON CONFLICT DO NOTHING",
  "INSERT INTO t VALUES (K, V) ON CONFLICT (id) DO UPDATE SET n = t.n + V RETURNING n",
  "INSERT INTO t SELECT max(id) + 1, V FROM t",
  "INSERT INTO child VALUES (K, K)",
  "INSERT INTO log (n) VALUES (K) RETURNING id",
}

local LEVELS = { "read committed", "read committed", "read committed", "repeatable read" }

---@param seed integer
return function(seed)
  local state, values = seed * 7919, 0
  local function pick(list)
    state = state * 6364136223846793005 + 1442695040888963407
    return list[(state >> 33) % #list + 1]
  end

  local function statement()
    values = values + 1
    return (pick(STATEMENTS):gsub("%f[%w][KV]%f[%W]", function(letter)
      return letter == "K" and pick { 1, 1, 1, 2, 3 } or 1 << values
    end))
  end

  local function script(length)
    local lines = {}
    for i = 1, length do lines[i] = statement() end
    if pick { true, false } then
      table.insert(lines, 1, "BEGIN")
      table.insert(lines, "COMMIT")
    end
    return lines
  end

  return {
    isolation = pick(LEVELS),
    setup = SETUP,
    actors = { a = script(pick { 1, 1, 2 }), b = script(2) },
    goes_on = true,
    observe = { "TABLE t", "TABLE child", "TABLE log" },
  }
end
