-- Two people book the last seat of a show. Can both get it?
--
-- They can: the read is outside the transaction, so nothing notices when it goes stale.
-- To fix it, change db:get to tx:get in `book`, and run riffle again.
local riffle = require "riffle"

-- The code under test. Put your own reads and writes here.
---@param db riffle.Db
---@param guest string
local function book(db, guest)
  return db:transaction(function(tx)
    local show = assert(db:get("shows/matinee"))
    if show.seats < 1 then return "sold out" end
    tx:update("shows/matinee", { seats = show.seats - 1 })
    tx:create("shows/matinee/tickets/" .. guest, { booked = riffle.server_timestamp })
    return "booked"
  end)
end

riffle.scenario {
  name = "the last seat",
  store = "firestore",

  setup = function(db) db:set("shows/matinee", { seats = 1 }) end,

  -- Each actor is a client. riffle tries every order of their calls.
  actors = {
    alice = function(db) return book(db, "alice") end,
    bob = function(db) return book(db, "bob") end,
  },

  -- These must hold at the end of every schedule.
  invariants = {
    ["never oversold"] = function(db)
      local tickets = #db:query("shows/matinee/tickets")
      return tickets <= 1, tickets .. " tickets for one seat"
    end,
  },

  -- These must hold at the end of some schedule, so that a fix cannot pass by seating nobody.
  reachable = {
    ["alice gets the seat"] = function(_, results) return results.alice == "booked" end,
    ["bob gets the seat"] = function(_, results) return results.bob == "booked" end,
  },
}
