-- Bob taps Accept more than once, and the requests overlap.
local riffle = require "riffle"
local browser = require "browser"
local world = require "world"

for _, case in ipairs {
  { name = "double tap", taps = 2 },
  { name = "double tap, optimistic", taps = 2, concurrency = "optimistic" },
  { name = "triple tap", taps = 3 },
} do
  riffle.scenario {
    name = "accept: " .. case.name,
    store = "firestore",
    concurrency = case.concurrency,
    setup = world.setup(),
    actors = { tap = riffle.times(case.taps, world.tap) },
    invariants = {
      ["one connection per wave"] = world.one_connection_per_wave,
      ["nothing is half done"] = world.nothing_half_done,
      ["every tap gets that connection"] = function(db, results)
        local id = db:get("waves/w1").connectionId
        for _, tap in ipairs(results.tap) do
          if tap.status ~= 200 or tap.connection ~= id then return false end
        end
        return true
      end,
    },
    reachable = {
      ["the taps overlap"] = function(_, results)
        for _, tap in ipairs(results.tap) do
          if tap.saw ~= "pending" then return false end
        end
        return true
      end,
    },
  }
end

-- Both tabs find the wave pending before either flips it.
riffle.scenario {
  name = "old accept: double tap with create-then-flip",
  store = "firestore",
  rules = world.BEFORE,
  setup = world.setup(),
  actors = { tab = riffle.times(2, browser.legacy_accept) },
  invariants = { ["one connection per wave"] = world.one_connection_per_wave },
  expect = { violation = "one connection per wave" },
}
