-- The model under the whole search. Each scenario must pass.
local riffle = require "riffle"

local CONTENDERS = 4

local function increment(attempts)
  return function(db)
    return (pcall(db.transaction, db, function(tx)
      tx:update("c/x", { n = tx:get("c/x").n + 1 })
    end, { attempts = attempts }))
  end
end

local function count(db)
  return db:get("c/x").n
end

local function counter(name, client, attempts, scenario)
  local work = increment(attempts)
  scenario.name = name .. ", " .. client
  scenario.store = "firestore"
  scenario.rules = "counters.rules"
  scenario.concurrency = client == "optimistic" and client or nil
  scenario.setup = function(db) db:set("c/x", { n = 0 }) end
  local function writer(db) return work(client == "web" and db:as() or db) end
  scenario.actors = { writer = riffle.times(CONTENDERS, writer) }
  riffle.scenario(scenario)
end

for _, client in ipairs { "pessimistic", "optimistic", "web" } do
  counter("N contenders need N attempts", client, CONTENDERS, {
    invariants = { ["all land"] = function(db) return count(db) == CONTENDERS end },
  })
  counter("one attempt fewer is too few", client, CONTENDERS - 1, {
    reachable = { ["one gives up"] = function(db) return count(db) == CONTENDERS - 1 end },
  })
  counter("faults leave nobody stuck", client, CONTENDERS + 2, {
    faults = { crashes = 1, aborts = 1, lost_replies = 1 },
    invariants = {
      ["the living land"] = function(db, results) return count(db) >= #results.writer end,
    },
    reachable = { ["one lands twice"] = function(db) return count(db) == CONTENDERS + 1 end },
  })
end

local function claim_seat(db)
  db:transaction(function(tx)
    local taken = tx:query("seats", { where = { { "row", "==", 1 } } })
    if #taken == 0 then tx:add("seats", { row = 1 }) end
  end)
end

local function copy(from, to)
  return function(db)
    db:transaction(function(tx)
      tx:set(to, { n = (tx:get(from) or { n = 0 }).n + 1 })
    end)
  end
end

for _, concurrency in ipairs { "pessimistic", "optimistic" } do
  riffle.scenario {
    name = "a query rules out phantoms, " .. concurrency,
    store = "firestore",
    concurrency = concurrency,
    actors = { guest = riffle.times(3, claim_seat) },
    invariants = { ["one seat"] = function(db) return #db:query "seats" == 1 end },
  }
  riffle.scenario {
    name = "a ring of three is serializable, " .. concurrency,
    store = "firestore",
    concurrency = concurrency,
    actors = { a = copy("c/x", "c/y"), b = copy("c/y", "c/z"), c = copy("c/z", "c/x") },
    observe = function(db) return db:query "c" end,
    serial = true,
  }
end

riffle.scenario {
  name = "a write beside a transaction waits for it",
  store = "firestore",
  actors = {
    careless = function(db)
      db:transaction(function(tx)
        tx:get "c/x"
        db:set("c/x", {})
      end)
    end,
  },
  invariants = { ["never written"] = function(db) return db:get "c/x" == nil end },
  expect = { violation = "stuck" },
}

-- The winner of the deadlock is aborted, and its retry waits for news of its victim.
riffle.scenario {
  name = "fairness gives way to a winner that polls",
  store = "firestore",
  faults = { aborts = 1 },
  actors = {
    poller = function(db)
      local retry = false
      db:transaction(function(tx)
        while retry and not db:get "c/news" do db:checkpoint() end
        retry = true
        tx:get "c/x"
        tx:set("c/x", { n = 0 })
      end)
    end,
    other = function(db)
      copy("c/x", "c/x")(db)
      copy("c/x", "c/news")(db)
    end,
  },
  invariants = { ["the news comes"] = function(db) return db:get "c/news" ~= nil end },
}
