-- Writes one lcov tracefile to standard output.
--
--   lua5.4 coverage/capture.lua FILE...
--
-- A FILE is a tracefile (*.info), or an object built with --coverage. Every line of an object that
-- was never linked or run counts as uncovered. GCOV names the gcov to use.
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local shell = require "shell"
local tracefile = require "tracefile"

local counts = {}
for _, path in ipairs(arg) do
  if path:find "%.info$" then
    tracefile.read(counts, path)
  else
    local gcov = os.getenv "GCOV" or "gcov"
    local output = shell.check { gcov, "--json-format", "--stdout", "--branch-probabilities", path }
    tracefile.add_gcov(counts, output:match "{.*}")
  end
end
tracefile.write(counts, io.stdout)
