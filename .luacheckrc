std = "lua54"
max_line_length = 100
-- Each file under refused/ is a mistake on purpose.
exclude_files = { "build", "sim/actors/lua/tests/refused" }
