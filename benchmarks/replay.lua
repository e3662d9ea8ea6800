-- For wrk: cycles through the requests of a file, in which a zero byte ends each.
local requests, at = {}, 0

function init(arguments)
  for text in io.open(arguments[1], "rb"):read("*a"):gmatch("[^%z]+") do
    requests[#requests + 1] = text
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end
