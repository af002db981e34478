CREATE TABLE tv_devices (
  id           text PRIMARY KEY,
  tenant_id    text NOT NULL,
  last_seen_at timestamptz,
  alert_state  text NOT NULL DEFAULT 'ok' CHECK (alert_state IN ('ok', 'down'))
);

-- No unique index guards the unresolved rows. The lock on the device does.
CREATE TABLE tv_device_downtime (
  id           bigserial PRIMARY KEY,
  device_id    text NOT NULL REFERENCES tv_devices,
  started_at   timestamptz NOT NULL,
  recovered_at timestamptz,
  duration_sec integer
);
