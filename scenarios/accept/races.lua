-- An accept against everything else that can happen to its wave.
local riffle = require "riffle"
local lanterns = require "lanterns"
local browser = require "browser"
local world = require "world"

---@param status integer
---@return fun(db: Db, results: table): boolean
local function bob_gets(status)
  return function(_, results) return results.bob.status == status end
end

riffle.scenario {
  name = "accept: against a block",
  store = "firestore",
  rules = world.HARDENED,
  setup = world.setup(),
  actors = { bob = world.accept, blocker = browser.block_alice },
  always = { ["no connection across a block"] = world.no_connection_across_a_block },
  invariants = { ["nothing is half done"] = world.nothing_half_done },
  reachable = { ["the accept wins"] = bob_gets(200), ["the block wins"] = bob_gets(404) },
}

riffle.scenario {
  name = "accept: against expiry and the sweep",
  store = "firestore",
  rules = world.HARDENED,
  setup = world.setup { ["waves/w1"] = world.wave { expiresAt = world.START + 60 } },
  actors = {
    bob = world.accept,
    sweep = browser.sweep(0),
    clock = function(db) db:advance(61) end,
  },
  always = { ["nothing is half done"] = world.nothing_half_done },
  invariants = {
    ["accepted in time, or expired"] = function(db, results)
      local wave = db:get "waves/w1"
      if results.bob.status ~= 200 then return wave.status == "expired" end
      return wave.status == "accepted" and wave.respondedAt <= wave.expiresAt
    end,
  },
  reachable = {
    ["the accept wins"] = bob_gets(200),
    ["the clock wins"] = bob_gets(410),
    ["the sweep wins"] = bob_gets(409),
  },
}

riffle.scenario {
  name = "accept: against the purge",
  store = "firestore",
  setup = world.setup(),
  actors = {
    tap = riffle.times(2, world.accept_status),
    purge = function(db)
      db:advance(90 * world.DAY)
      return lanterns.purge(db)
    end,
  },
  always = {
    ["a wave and its connection go together"] = function(db)
      if db:get "waves/w1" then return world.nothing_half_done(db) end
      return #world.connections(db) == 0
    end,
  },
  reachable = {
    ["the new connection is purged in its turn"] = function(_, results)
      return results.purge == 1 and results.tap[2] == 404
    end,
    ["the retry comes before the purge"] = function(_, results)
      return results.purge == 1 and results.tap[2] == 409
    end,
  },
}
