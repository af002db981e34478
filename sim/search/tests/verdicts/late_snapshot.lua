-- A statement gets its now() when it arrives, and its snapshot a moment later.
local riffle = require "riffle"

local function scenario(name, clock)
  riffle.scenario {
    name = name, store = "postgres",
    setup = function(db)
      db:exec [[CREATE TABLE visits (id int PRIMARY KEY, came timestamptz DEFAULT now(),
        went timestamptz CHECK (went >= came))]]
    end,
    actors = {
      arrive = function(db) db:exec "INSERT INTO visits VALUES (1)" end,
      close = function(db) db:exec("UPDATE visits SET went = " .. clock) end,
    },
  }
end

scenario("bug: uncaught error: one statement sees a row from after its now()", "now()")
scenario("ok: clock_timestamp() is read after the row", "clock_timestamp()")
