-- Loads a schema as migrations build it, with a function and a trigger for every other table.
--   --set n=TABLES [--set print=FILE]
local riffle = require "riffle"

local n = riffle.params.n or 200

local TABLE = [[
CREATE TABLE t@ (
  id bigserial PRIMARY KEY,
  parent bigint NOT NULL,
  name text NOT NULL UNIQUE CHECK (name <> ''),
  state state NOT NULL DEFAULT 'new',
  amount numeric(12, 2) NOT NULL DEFAULT 0,
  details jsonb NOT NULL DEFAULT '{}',
  obsolete int,
  updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON t@ (parent, updated_at) WHERE state = 'new';
ALTER TABLE t@ ADD FOREIGN KEY (parent) REFERENCES t# ON DELETE CASCADE;
INSERT INTO t@ (parent, name) VALUES (1, 'first');
ALTER TABLE t@ DROP COLUMN obsolete, ALTER name TYPE varchar(80);
]]

local FUNCTION = [[
CREATE FUNCTION touch@() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.amount < 0 THEN RAISE EXCEPTION 'negative amount %', NEW.amount; END IF;
  NEW.updated_at := now();
  RETURN NEW;
END $$;
CREATE TRIGGER touch BEFORE UPDATE ON t@ FOR EACH ROW EXECUTE FUNCTION touch@();
]]

local function schema()
  local parts = { "CREATE TYPE state AS ENUM ('new', 'done');\n" }
  for i = 1, n do
    local numbers = { ["@"] = i, ["#"] = (i + 1) // 2 }
    parts[#parts + 1] = (TABLE .. (i % 2 == 0 and FUNCTION or "")):gsub("[@#]", numbers)
  end
  return table.concat(parts)
end

if riffle.params.print then assert(io.open(riffle.params.print, "w")):write(schema()):close() end

riffle.scenario {
  name = "large schema",
  store = "postgres",
  setup = function(db) db:exec(schema()) end,
  actors = {
    payer = riffle.times(2, function(db) db:exec "UPDATE t2 SET amount = amount + 1" end),
  },
  invariants = {
    ["both count"] = function(db) return #db:query "SELECT 1 FROM t2 WHERE amount = 2" == 1 end,
  },
}
