-- Each answer of an accept, and what it leaves behind.
local riffle = require "riffle"
local lanterns = require "lanterns"
local world = require "world"

local ACCEPTED = world.wave { status = "accepted", connectionId = "c1" }
local COLOURS = { "amber", "coral", "rose", "violet", "sky", "teal", "lime", "pearl" }

for _, case in ipairs {
  { "no such wave", 404, "WAVE_NOT_FOUND", { ["waves/w1"] = false } },
  { "someone else's wave", 403, "NOT_RECIPIENT",
    { ["waves/w1"] = world.wave { recipientUserId = "carol" } } },
  { "a declined wave", 409, "WAVE_NOT_PENDING",
    { ["waves/w1"] = world.wave { status = "declined" } } },
  { "a connection that has ended", 409, "WAVE_NOT_PENDING",
    { ["waves/w1"] = ACCEPTED, ["connections/c1"] = world.connection { status = "ended" } } },
  { "a connection that has expired", 409, "WAVE_NOT_PENDING",
    { ["waves/w1"] = ACCEPTED,
      ["connections/c1"] = world.connection { expiresAt = world.START - 1 } } },
} do
  local what, status, code, documents = table.unpack(case)
  riffle.scenario {
    name = ("accept: %d for %s"):format(status, what),
    store = "firestore",
    setup = world.setup(documents),
    actors = { bob = world.accept },
    invariants = {
      ["refused with " .. code] = function(_, results)
        return results.bob.status == status and results.bob.body.error.code == code
      end,
      ["nothing is written"] = function(db)
        return world.same(db:get "waves/w1", documents["waves/w1"] or nil)
          and #db:query "analyticsEvents" == 0
      end,
    },
  }
end

riffle.scenario {
  name = "accept: 410 for an expired wave, and the flip commits",
  store = "firestore",
  setup = world.setup { ["waves/w1"] = world.wave { expiresAt = world.START - 1 } },
  actors = { tap = riffle.times(2, world.accept) },
  invariants = {
    ["the wave is expired"] = function(db) return world.status(db) == "expired" end,
    ["nothing is half done"] = world.nothing_half_done,
    ["one tap gets 410 and the other 409"] = function(_, results)
      return results.tap[1].status + results.tap[2].status == 410 + 409
    end,
  },
}

for _, block in ipairs { "alice_bob", "bob_alice" } do
  riffle.scenario {
    name = ("accept: the block %s answers as a purged wave does"):format(block),
    store = "firestore",
    setup = world.setup { ["blocks/" .. block] = {} },
    actors = {
      blocked = world.accept,
      purged = function(db) return lanterns.accept(db, "purged", "bob") end,
    },
    invariants = {
      ["a block is invisible"] = function(db, results)
        return world.same(results.blocked, results.purged) and world.status(db) == "pending"
      end,
    },
  }
end

local every_colour = {}
for _, colour in ipairs(COLOURS) do
  every_colour[colour] = function(db) return db:get("waves/w1").matchColor == colour end
end

riffle.scenario {
  name = "accept: at the last instant, with a profile missing",
  store = "firestore",
  setup = world.setup {
    ["waves/w1"] = world.wave { expiresAt = world.START },
    ["publicProfiles/alice"] = false,
  },
  actors = { bob = world.accept },
  invariants = {
    ["the documents have exactly their fields"] = function(db, results)
      local answered = results.bob.body.connection
      if not answered then return false, "the accept was refused" end
      local colour = answered.matchColor
      return world.same(db:get("connections/" .. answered.id), world.connection {
        user1Name = "Someone", user2Name = "Bob", matchColor = colour,
        createdAt = world.START, expiresAt = world.START + 4 * 3600,
      }) and world.same(db:get "waves/w1", world.wave {
        expiresAt = world.START, status = "accepted", respondedAt = world.START,
        matchColor = colour, connectionId = answered.id,
      })
    end,
  },
  reachable = every_colour,
}
