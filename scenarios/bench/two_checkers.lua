-- The program of liveness.spec, for riffle: two checkers of six statements each.
local riffle = require "riffle"

---@param db riffle.Db
local function checker(db)
  db:exec "BEGIN"
  local seen = db:query [[
    SELECT d.alert_state, EXISTS (
      SELECT 1 FROM tv_downtimes t WHERE t.device_id = d.id AND t.resolved_at IS NULL
    )::int AS unresolved FROM tv_devices d WHERE d.id = 1]]
  db:query "SELECT id FROM tv_devices WHERE id = 1 FOR UPDATE"
  local opened = db:exec [[
    INSERT INTO tv_downtimes (device_id) SELECT 1
    WHERE NOT EXISTS (SELECT 1 FROM tv_downtimes WHERE device_id = 1 AND resolved_at IS NULL)]]
  db:exec "UPDATE tv_devices SET alert_state = 'down' WHERE id = 1"
  db:exec "COMMIT"
  return { seen = seen, opened = opened }
end

riffle.scenario {
  name = "two checkers",
  store = "postgres",
  setup = function(db)
    db:exec [[
      CREATE TABLE tv_devices (id bigserial PRIMARY KEY, name text NOT NULL,
        alert_state text NOT NULL DEFAULT 'ok', last_seen_at timestamptz);
      CREATE TABLE tv_downtimes (id bigserial PRIMARY KEY,
        device_id bigint NOT NULL REFERENCES tv_devices (id),
        started_at timestamptz NOT NULL DEFAULT now(), resolved_at timestamptz);
      INSERT INTO tv_devices (name) VALUES ('lobby')]]
  end,
  actors = { a = checker, b = checker },
  invariants = {
    ["one unresolved row"] = function(db)
      return #db:query "SELECT id FROM tv_downtimes WHERE resolved_at IS NULL" == 1
    end,
  },
}
