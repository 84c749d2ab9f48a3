-- A wrk script for one thread. It sends the visits in a file, built ahead of the timed part, and
-- checks each reply. wrk does not say which request a reply is for, so a reply is right if it is a
-- 302 to a destination that a request still waits for.
local requests, destinations, waiting, at = {}, {}, {}, 0
local only_thread
sent, wrong = 0, 0

function setup(thread)
    only_thread = thread
end

function init(arguments)
    local file, count = assert(io.open(arguments[1], "rb")), 0
    for destination in file:lines() do
        count = count + 1
        destinations[count] = destination
        requests[count] = file:read(tonumber(file:read("*l")))
        waiting[destination] = 0
    end
    file:close()
    collectgarbage()
end

-- Uneven, so that the connections do not fall into step.
local pause_ms = tonumber(os.getenv("PAUSE_MS"))
if pause_ms > 0 then
    function delay()
        return math.random(0, 2 * pause_ms)
    end
end

function request()
    at = at % #requests + 1
    sent = sent + 1
    waiting[destinations[at]] = waiting[destinations[at]] + 1
    return requests[at]
end

function response(status, headers)
    local location = headers["Location"]
    if status == 302 and (waiting[location] or 0) > 0 then
        waiting[location] = waiting[location] - 1
    else
        wrong = wrong + 1
    end
end

function done(summary, latency)
    local errors = summary.errors
    print(string.format(
        '{"sent": %d, "replies": %d, "wrong": %d, "errors": %d, "seconds": %f, "p99_us": %d}',
        only_thread:get("sent"), summary.requests, only_thread:get("wrong"),
        errors.connect + errors.read + errors.write + errors.timeout, summary.duration / 1e6,
        latency:percentile(99)))
end
