-- Installed as PREFIX/share/modulefiles/stage/VERSION.lua. It finds PREFIX from there, so the
-- folder can be moved.
local prefix = myFileName():match("^(.*)/share/modulefiles/[^/]+/[^/]+$")
if not prefix then
  LmodError("This file must stay in share/modulefiles of stage's folder: add that with `module use`.")
end

whatis("Name: stage")
whatis("Version: " .. myModuleVersion())
whatis("Description: moves research data to and from clusters, and backs it up")
help("Start with `stage --help` or `man stage`.")

prepend_path("PATH", pathJoin(prefix, "bin"))
-- man finds its page, and bash-completion 2.12 or later its script, by way of the PATH. A MANPATH
-- that is set takes the place of that.
if os.getenv("MANPATH") then
  prepend_path("MANPATH", pathJoin(prefix, "share/man"))
end
