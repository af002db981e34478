-- What a browser can do before and after the rules were tightened.
local riffle = require "riffle"
local browser = require "browser"
local world = require "world"

riffle.scenario {
  name = "old accept: a blocked user gets connected",
  store = "firestore",
  rules = world.BEFORE,
  setup = world.setup { ["blocks/alice_bob"] = {} },
  actors = { tab = browser.legacy_accept },
  always = { ["no connection across a block"] = world.no_connection_across_a_block },
  expect = { violation = "no connection across a block" },
}

for _, rules in ipairs { world.AFTER, world.HARDENED } do
  riffle.scenario {
    name = "rules: an old client leaves nothing behind under " .. rules:match "%w+%.rules",
    store = "firestore",
    rules = rules,
    setup = world.setup(),
    actors = { tab = browser.legacy_accept, server = world.accept },
    always = { ["nothing is half done"] = world.nothing_half_done },
    reachable = {
      ["the old client is denied"] = function(_, results)
        return results.tab == "PERMISSION_DENIED"
      end,
    },
  }
end

riffle.scenario {
  name = "rules: a client still sweeps its old waves",
  store = "firestore",
  rules = world.HARDENED,
  setup = world.setup { ["waves/w1"] = world.wave { expiresAt = world.START - 1 } },
  actors = { sweep = browser.sweep(0) },
  invariants = { ["the wave is expired"] = function(db) return world.status(db) == "expired" end },
}
