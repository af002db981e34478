-- What the accept scenarios share. In each, Alice has sent Bob the wave "w1".
local riffle = require "riffle"
local lanterns = require "lanterns"

---@alias Db table a riffle handle
---@alias Answer {status: integer, body: table}

local world = {
  BEFORE = "../../rules/lantern/before.rules",
  AFTER = "../../rules/lantern/after.rules",
  HARDENED = "../../rules/lantern/hardened.rules",
  DAY = 24 * 3600,
  START = riffle.timestamp "2026-01-01T00:00:00Z",
  -- Also in the future on a real emulator, whose rules read the real clock.
  FAR_FUTURE = riffle.timestamp "2100-01-01T00:00:00Z",
}

---@param fields table
---@param changes table?
---@return table
local function with(fields, changes)
  for key, value in pairs(changes or {}) do fields[key] = value end
  return fields
end

---@param changes table?
---@return table
function world.wave(changes)
  return with({
    senderUserId = "alice", recipientUserId = "bob", venueId = "pier",
    status = "pending", expiresAt = world.FAR_FUTURE,
  }, changes)
end

---@param changes table?
---@return table
function world.connection(changes)
  return with({
    user1Id = "alice", user2Id = "bob", waveId = "w1", venueId = "pier", matchColor = "sky",
    status = "active", lastActivityAt = world.START, expiresAt = world.FAR_FUTURE,
  }, changes)
end

---A setup that writes the wave, both profiles and these documents. `false` leaves one out.
---@param documents table<string, table|false>?
---@return fun(db: Db)
function world.setup(documents)
  local all = with({
    ["waves/w1"] = world.wave(),
    ["publicProfiles/alice"] = { displayName = "Alice" },
    ["publicProfiles/bob"] = { displayName = "Bob" },
  }, documents)
  return function(db)
    for path, fields in pairs(all) do
      if fields then db:set(path, fields) end
    end
  end
end

---Bob accepts, through the reference.
---@param db Db
---@return Answer
function world.accept(db)
  return lanterns.accept(db, "w1", "bob")
end

---The same, for a scenario that needs only the HTTP status. Equal results let states merge.
---@param db Db
---@return integer
function world.accept_status(db)
  return world.accept(db).status
end

---Bob sees the wave and taps. What he saw tells whether two taps overlapped.
---@param db Db
---@return {saw: string, status: integer, connection: string?}
function world.tap(db)
  local saw = db:get("waves/w1").status
  local answer = world.accept(db)
  local connection = answer.body.connection
  return { saw = saw, status = answer.status, connection = connection and connection.id }
end

---An actor that returns "done", or the code of the store error that stopped it.
---@param act fun(db: Db)
---@return fun(db: Db): string
function world.attempt(act)
  return function(db)
    local done, failure = pcall(act, db)
    if done then return "done" end
    return type(failure) == "table" and failure.code or error(failure, 0)
  end
end

---@param db Db
---@return string
function world.status(db)
  return db:get("waves/w1").status
end

---@param db Db
---@return table[]
function world.connections(db)
  return db:query("connections", { where = { { "waveId", "==", "w1" } } })
end

---Compares two values in depth.
---@param a any
---@param b any
---@return boolean
function world.same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in pairs(a) do
    if not world.same(value, b[key]) then return false end
  end
  for key in pairs(b) do
    if a[key] == nil then return false end
  end
  return true
end

---@param db Db
---@return boolean, string
function world.one_connection_per_wave(db)
  local count = #world.connections(db)
  return count <= 1, ("wave w1 has %d connections"):format(count)
end

---An accepted wave names its connection and has its event. Any other wave has neither.
---@param db Db
---@return boolean, string
function world.nothing_half_done(db)
  local wave, connections = db:get "waves/w1", world.connections(db)
  local events = db:query "analyticsEvents"
  local state = ("the wave is %s, with %d connections and %d events")
    :format(wave.status, #connections, #events)
  if wave.status ~= "accepted" then return #connections == 0 and #events == 0, state end
  if #connections ~= 1 or #events ~= 1 then return false, state end
  local id, event = connections[1].id, events[1].data
  return wave.connectionId == id and event.eventName == "wave_accepted"
    and event.serviceId == "lanterns-api" and event.entityId == "w1"
    and world.same(event.metadata, { connectionId = id, venueId = "pier" }),
    "the wave, its connection and its event disagree"
end

---For `always`: a connection never appears while a block stands.
---@param db Db
---@param previous Db
---@return boolean, string
function world.no_connection_across_a_block(db, previous)
  return #world.connections(db) <= #world.connections(previous) or #previous:query "blocks" == 0,
    "a connection was made after a block"
end

return world
