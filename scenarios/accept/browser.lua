-- What Bob's browser does by itself, under the rules.
local world = require "world"

local browser = {}

---The old accept: validate, create the connection, then flip the wave, as separate writes.
---@param db Db
local function create_then_flip(db)
  local bob = db:as { uid = "bob" }
  if bob:get("waves/w1").status ~= "pending" then return end
  local id = bob:add("connections", world.connection())
  bob:update("waves/w1", {
    status = "accepted", respondedAt = world.START, matchColor = "sky", connectionId = id,
  })
end

browser.legacy_accept = world.attempt(create_then_flip)

---The sweep of old waves. It trusts the device's clock, which runs `fast` seconds ahead.
---@param fast integer
---@return fun(db: Db): string
function browser.sweep(fast)
  return world.attempt(function(db)
    local bob = db:as { uid = "bob" }
    local wave = bob:get "waves/w1"
    if wave.status == "pending" and db:now() + fast > wave.expiresAt then
      bob:update("waves/w1", { status = "expired" })
    end
  end)
end

browser.block_alice = world.attempt(function(db)
  db:as({ uid = "bob" }):create("blocks/bob_alice", {})
end)

return browser
