-- What is particular to SDK programs as actors. `make test-sdks` runs this.
local riffle = require "riffle"

local function program(name)
  return riffle.command { "node", "actors.js", name, env = { NODE_PATH = riffle.params.modules } }
end

local function raise_flag(db) db:set("flags/a", {}) end

riffle.scenario {
  name = "news races with a timer",
  store = "firestore",
  actors = { listener = program "listen", writer = raise_flag },
  invariants = { raised = function(db) return db:get "flags/a" ~= nil end },
  reachable = {
    news = function(_, results) return results.listener == "heard" end,
    timer = function(_, results) return results.listener == "gave up" end,
  },
}

riffle.scenario {
  name = "an exit frees its locks",
  store = "firestore",
  actors = { quitter = program "exit", writer = raise_flag },
  invariants = { raised = function(db) return db:get "flags/a" ~= nil end },
}
