-- Orders that SQL leaves open although a list of keys, or an ORDER BY, seems to fix them.
local riffle = require "riffle"

local function scenario(name, actors, holds)
  riffle.scenario {
    name = name, store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE bins (id int PRIMARY KEY, aisle int, n int DEFAULT 0, token uuid,
          UNIQUE (aisle, id));
        INSERT INTO bins (id, aisle) SELECT generate_series(1, 5), 1]]
    end,
    actors = actors,
    invariants = { holds = function(_, results) return not holds or holds(results) end },
  }
end

local SORTED_LOCK = "SELECT id FROM bins WHERE id < 3 ORDER BY id FOR UPDATE"
local function lock_in_order(db) db:query(SORTED_LOCK) end

local function stamp(rest)
  return function(db) return db:exec("UPDATE bins SET token = gen_random_uuid() " .. rest) end
end

for name, rest in pairs {
  ["IN"] = "WHERE id IN (1, 2)",
  ["OR"] = "WHERE id = 1 OR id = 2",
  ["IN a subquery"] = "WHERE id IN (SELECT id FROM bins ORDER BY id LIMIT 2)",
  ["a row IN a subquery"] = "WHERE (aisle, id) IN (SELECT 1, generate_series(1, 2))",
  ["a join to a list"] = "FROM unnest('{1,2}'::int[]) k WHERE id = k",
} do
  scenario("bug: uncaught error: a volatile SET locks in any order under " .. name,
    { a = stamp(rest), b = lock_in_order })
  scenario("ok: two runs of a volatile SET lock alike under " .. name,
    { a = stamp(rest), b = stamp(rest) }, function(results) return results.a == 2 end)
end
scenario("ok: a volatile SET after a sorted lock",
  { a = stamp("WHERE id IN (" .. SORTED_LOCK .. ")"), b = lock_in_order })

for name, sql in pairs {
  ["a LATERAL subquery"] =
    "SELECT FROM bins o, LATERAL (SELECT FROM bins WHERE id = o.id FOR UPDATE) i WHERE o.id < 3",
  ["a subquery in the select list"] =
    "SELECT (SELECT n FROM bins WHERE id = o.id FOR UPDATE) FROM bins o WHERE id < 3",
  ["an upsert of groups"] = [[INSERT INTO bins (id, token) SELECT k, gen_random_uuid()
    FROM unnest('{1,2,1}'::int[]) k GROUP BY k ON CONFLICT (id) DO UPDATE SET n = 1]],
} do
  local function run(db) db:exec(sql) end
  scenario("bug: uncaught error: " .. name .. " locks in any order", { a = run, b = lock_in_order })
  scenario("ok: two runs of " .. name .. " lock alike", { a = run, b = run })
end

local function collect(sql) return { a = function(db) return db:query(sql)[1].ids end } end
local function ascends(results) return results.a == "12" end
local JOINED = " AS ids FROM (VALUES (1), (2)) v (k) JOIN bins ON id = k"
scenario("bug: holds: an aggregate over IN",
  collect "SELECT string_agg(id::text, '') AS ids FROM bins WHERE id IN (1, 2, NULL)", ascends)
scenario("bug: holds: an aggregate over two lists",
  collect "SELECT string_agg(id::text, '') AS ids FROM bins WHERE aisle IN (1, 2) AND id IN (1, 2)",
  ascends)
scenario("bug: holds: an aggregate over a join to a list",
  collect("SELECT string_agg(id::text, '')" .. JOINED), ascends)
scenario("ok: a sorted aggregate over a join to a list",
  collect("SELECT string_agg(id::text, '' ORDER BY k)" .. JOINED), ascends)

local function read_pages(order, offsets)
  return { a = function(db)
    local seen, count = {}, 0
    for _, offset in ipairs(offsets) do
      local sql = "SELECT id FROM bins ORDER BY " .. order .. " LIMIT 2 OFFSET $1"
      for _, row in ipairs(db:query(sql, offset)) do
        count = count + (seen[row.id] and 0 or 1)
        seen[row.id] = true
      end
    end
    return count
  end }
end
local function saw(count) return function(results) return results.a == count end end
scenario("bug: holds: pages of rows that tie", read_pages("n", { 0, 2, 4 }), saw(5))
scenario("ok: pages by a unique key", read_pages("n, id", { 0, 2, 4 }), saw(5))
scenario("ok: one page twice", read_pages("n", { 0, 0 }), saw(2))

local BOTH = "SELECT id FROM bins WHERE id = 1 UNION ALL SELECT id FROM bins WHERE id = 2"
local function first_of(sql) return { a = function(db) return db:query(sql)[1].id end } end
scenario("bug: holds: the branches of UNION ALL", first_of(BOTH .. " LIMIT 1"), saw(1))
scenario("ok: sorted branches", first_of(BOTH .. " ORDER BY id LIMIT 1"), saw(1))
scenario("ok: a statement that writes is never parallel",
  first_of("WITH w AS (UPDATE bins SET n = 1 WHERE id = 3) " .. BOTH .. " LIMIT 1"), saw(1))
