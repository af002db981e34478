-- Before and after an accept: sending, the overview and the purge.
local riffle = require "riffle"
local lanterns = require "lanterns"
local browser = require "browser"
local world = require "world"

for _, users in ipairs { { "alice", "bob" }, { "bob", "alice" } } do
  local sender, recipient = table.unpack(users)
  riffle.scenario {
    name = ("send: %s waves while bob blocks alice"):format(sender),
    store = "firestore",
    rules = world.HARDENED,
    faults = { lost_replies = 1 },
    actors = {
      sender = function(db) return lanterns.send(db, sender, recipient, "pier").status end,
      blocker = browser.block_alice,
    },
    always = {
      ["no wave across a block"] = function(db, previous)
        return #db:query "waves" == #previous:query "waves" or #previous:query "blocks" == 0
      end,
    },
    invariants = {
      ["one wave if sent, else none"] = function(db, results)
        return #db:query "waves" == (results.sender == 200 and 1 or 0)
      end,
    },
    reachable = {
      ["the wave wins"] = function(_, results) return results.sender == 200 end,
      ["the block wins"] = function(_, results) return results.sender == 403 end,
    },
  }
end

riffle.scenario {
  name = "overview: a forged event is not counted",
  store = "firestore",
  rules = world.HARDENED,
  setup = world.setup(),
  actors = {
    bob = world.accept_status,
    -- Events that clients report are stored for them, without a serviceId.
    relay = function(db)
      db:create("analyticsEvents/forged", { eventName = "wave_accepted" })
      db:create("analyticsEvents/declined", { eventName = "wave_declined" })
    end,
    forger = world.attempt(function(db)
      local event = { eventName = "wave_accepted", serviceId = "lanterns-api" }
      db:as({ uid = "bob" }):create("analyticsEvents/direct", event)
    end),
  },
  invariants = {
    ["only the server's accept counts"] = function(db)
      return world.same(lanterns.overview(db), { waves_accepted = 1, waves_declined = 1 })
    end,
  },
}

riffle.scenario {
  name = "purge: against a user who comes back",
  store = "firestore",
  setup = world.setup {
    ["waves/w1"] = world.wave { status = "accepted", connectionId = "idle" },
    ["connections/idle"] = world.connection { lastActivityAt = world.START - 90 * world.DAY },
    ["connections/recent"] = world.connection {
      waveId = "w2", lastActivityAt = world.START - 90 * world.DAY + 1,
    },
  },
  actors = {
    purge = riffle.times(2, function(db) return lanterns.purge(db) end),
    user = world.attempt(function(db)
      db:update("connections/idle", { lastActivityAt = db:now() })
    end),
  },
  invariants = {
    ["only an idle connection goes"] = function(db, results)
      local kept = db:get "connections/idle" ~= nil
      return kept == (results.user == "done") and db:get "connections/recent" ~= nil
    end,
    ["the purges count what they delete"] = function(db, results)
      return results.purge[1] + results.purge[2] == 2 - #db:query "connections"
    end,
  },
  reachable = {
    ["the user wins"] = function(_, results) return results.user == "done" end,
    ["the purge wins"] = function(_, results) return results.user == "NOT_FOUND" end,
  },
}
