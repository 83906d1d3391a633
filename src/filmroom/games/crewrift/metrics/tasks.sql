-- about: Tasks finished as crew, alive or as a ghost.
-- numerator: tasks completed
-- denominator: crew seats
-- unit: tasks a seat
-- role: crew
-- range: 0 to any
-- better: higher
-- lever: the order in which it does its tasks
SELECT episode_id, slot, tasks AS numerator
FROM seats
