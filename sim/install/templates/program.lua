-- Two copies of your program run at the same time. Can they do what taking turns never would?
local riffle = require "riffle"

-- It finds its store through its environment. Its result is the last line that it prints.
local program = riffle.command { "@WORDS@", dir = ".." }

riffle.scenario {
  name = "two copies",
  store = "@STORE@",

  -- Build the start state here.
  setup = function(db)
    db:migrate "@START@"
  end,

  actors = { copy = riffle.times(2, program) },

  -- The data and the results must be those of some order of the copies, one after another.
  serial = true,

  -- To say what must hold in your own words, add checks such as this one. `results.copy` lists what
  -- the copies printed.
  --
  -- invariants = {
  --   ["only one wins"] = function(db, results) return results.copy[1] ~= results.copy[2] end,
  -- },
}
