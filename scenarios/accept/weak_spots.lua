-- Weak spots of the design that are still open. stale_sweep.lua and push.lua hold the others.
local riffle = require "riffle"
local lanterns = require "lanterns"
local world = require "world"

-- The probe for an existing connection goes by wave, not by pair of users.
riffle.scenario {
  name = "weak spot: two users wave at each other",
  store = "firestore",
  setup = world.setup {
    ["waves/w2"] = world.wave { senderUserId = "bob", recipientUserId = "alice" },
  },
  actors = {
    bob = world.accept_status,
    alice = function(db) return lanterns.accept(db, "w2", "alice").status end,
  },
  invariants = {
    ["one connection per wave"] = world.one_connection_per_wave,
    ["one connection per pair"] = function(db)
      local count = #db:query "connections"
      return count <= 1, ("Alice and Bob have %d connections"):format(count)
    end,
  },
  expect = { violation = "one connection per pair" },
}

-- Expiry is checked before blocks, so Bob gets 404 and later 410. A purged wave stays at 404.
riffle.scenario {
  name = "weak spot: a blocked wave shows itself when it expires",
  store = "firestore",
  setup = world.setup {
    ["waves/w1"] = world.wave { expiresAt = world.START + 60 },
    ["blocks/alice_bob"] = {},
  },
  actors = {
    bob = function(db) return { world.accept(db).status, world.accept(db).status } end,
    clock = function(db) db:advance(61) end,
  },
  invariants = {
    ["404 is for ever"] = function(_, results)
      local first, second = table.unpack(results.bob)
      return first ~= 404 or second == 404, ("%d and then %d"):format(first, second)
    end,
  },
  expect = { violation = "404 is for ever", message = "404 and then 410" },
}
