-- lua5.4 open_programs.lua SEED COUNT prints random programs in the format of the recorded cases.
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local json = require "cjson"
local generate = require "grammar"
local open = require "open_grammar"

local first, count = math.tointeger(arg[1]), math.tointeger(arg[2])
local cases = {}
for seed = first, first + count - 1 do
  local program = generate(seed, open)
  cases[#cases + 1] = {
    name = ("seed %d"):format(seed),
    isolation = program.isolation,
    setup = program.setup,
    actors = program.actors,
    observe = program.observe,
    continue_on_error = program.goes_on,
  }
end
print(json.encode(cases))
