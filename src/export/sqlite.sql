-- SQLite keeps the comments inside each statement, so `.schema` shows them.

CREATE TABLE run (
    -- How the result was recorded. Times are in nanoseconds; start_date counts from 1970.
    -- Where the measure is an event, the other tables' nanoseconds are counts of it.
    key TEXT PRIMARY KEY,
    value
) WITHOUT ROWID;

CREATE TABLE processes (
    -- A process, from its start or an exec to its end or the next exec.
    id INTEGER PRIMARY KEY,
    pid INTEGER, -- NULL for the owner of time that is no known thread's
    name TEXT NOT NULL
);

CREATE TABLE threads (
    -- Likewise, exec starts another row.
    id INTEGER PRIMARY KEY,
    process_id INTEGER NOT NULL REFERENCES processes,
    tid INTEGER,
    name TEXT NOT NULL
);

CREATE TABLE modules (
    -- A program, a library, or a stand-in such as [kernel].
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    path TEXT NOT NULL,
    build_id TEXT
);

CREATE TABLE files (
    -- A source file.
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    path TEXT NOT NULL
);

CREATE TABLE functions (
    id INTEGER PRIMARY KEY,
    module_id INTEGER NOT NULL REFERENCES modules,
    label TEXT NOT NULL, -- the name, with whatever tells it from others of that name in its module
    name TEXT NOT NULL,
    full_name TEXT NOT NULL, -- with its parameters
    mangled_name TEXT NOT NULL,
    file_id INTEGER REFERENCES files,
    line INTEGER,
    address INTEGER -- as objdump shows it: printf('0x%x', address)
);

CREATE TABLE frames (
    -- A place in a function. An address has one more frame for each call that is inlined there.
    id INTEGER PRIMARY KEY,
    function_id INTEGER NOT NULL REFERENCES functions,
    file_id INTEGER REFERENCES files,
    line INTEGER,
    address INTEGER, -- in a caller, a byte of the call instruction
    is_inlined INTEGER NOT NULL
);

CREATE TABLE stacks (
    -- A frame and all its callers. A parent's id is lower than its children's.
    id INTEGER PRIMARY KEY,
    parent_id INTEGER REFERENCES stacks, -- NULL at a root
    frame_id INTEGER NOT NULL REFERENCES frames,
    is_recursive INTEGER NOT NULL, -- the frame's function is also among its callers
    self_ns INTEGER NOT NULL, -- the CPU time of the samples with this stack
    total_ns INTEGER NOT NULL -- the same, with the stacks that continue it
);

CREATE TABLE samples (
    time_ns INTEGER NOT NULL, -- since the start of the run
    thread_id INTEGER NOT NULL REFERENCES threads,
    stack_id INTEGER NOT NULL REFERENCES stacks,
    cpu_ns INTEGER NOT NULL, -- the CPU time that it stands for
    is_sampled INTEGER NOT NULL -- 0 for time that was only counted, such as [kernel] and [lost]
);

CREATE INDEX stacks_by_parent ON stacks (parent_id);

CREATE VIEW hotspots AS
    -- Each function's own time, and its time with all that it calls. Recursion counts once.
    SELECT functions.id AS function_id, label AS function, modules.name AS module,
           sum(self_ns) / 1e9 AS self_seconds,
           sum(total_ns * NOT is_recursive) / 1e9 AS total_seconds
    FROM stacks
    JOIN frames ON frames.id = frame_id
    JOIN functions ON functions.id = frames.function_id
    JOIN modules ON modules.id = module_id
    GROUP BY functions.id
    ORDER BY self_seconds DESC;

CREATE VIEW hot_lines AS
    -- Each source line's own time.
    SELECT label AS function, files.path AS file, frames.line, sum(self_ns) / 1e9 AS self_seconds
    FROM stacks
    JOIN frames ON frames.id = frame_id
    JOIN functions ON functions.id = function_id
    LEFT JOIN files ON files.id = frames.file_id
    WHERE self_ns > 0
    GROUP BY function_id, frames.file_id, frames.line
    ORDER BY self_seconds DESC;

CREATE VIEW thread_times AS
    -- Each thread's CPU time.
    SELECT threads.name AS thread, tid, processes.name AS process, pid, seconds, samples
    FROM (SELECT thread_id, sum(cpu_ns) / 1e9 AS seconds, sum(is_sampled) AS samples
          FROM samples GROUP BY thread_id)
    JOIN threads ON threads.id = thread_id
    JOIN processes ON processes.id = process_id
    ORDER BY seconds DESC;

CREATE VIEW calls AS
    -- A function's total time, split among its callers. Recursive calls count under the outermost.
    SELECT caller.label AS caller, callee.label AS callee, sum(stacks.total_ns) / 1e9 AS seconds
    FROM stacks
    JOIN frames ON frames.id = stacks.frame_id
    JOIN functions AS callee ON callee.id = frames.function_id
    JOIN stacks AS parent ON parent.id = stacks.parent_id
    JOIN frames AS call_site ON call_site.id = parent.frame_id
    JOIN functions AS caller ON caller.id = call_site.function_id
    WHERE NOT stacks.is_recursive
    GROUP BY caller.id, callee.id
    ORDER BY seconds DESC;

CREATE VIEW stack_paths AS
    -- Each stack that has samples, spelled out from its root.
    WITH RECURSIVE
        labelled AS (
            SELECT stacks.id, parent_id, self_ns, label
            FROM stacks
            JOIN frames ON frames.id = frame_id
            JOIN functions ON functions.id = function_id),
        paths (id, self_ns, path) AS (
            SELECT id, self_ns, label FROM labelled WHERE parent_id IS NULL
            UNION ALL
            SELECT labelled.id, labelled.self_ns, path || ' > ' || label
            FROM paths JOIN labelled ON parent_id = paths.id)
    SELECT id AS stack_id, path, self_ns / 1e9 AS self_seconds FROM paths WHERE self_ns > 0;
