// What has moved since the time $since, and how far?
MATCH (e:Event {scene: $scene, kind: 'moved'}) WHERE e.time >= $since
RETURN e.category AS category,
       sqrt((e.after_x - e.before_x) ^ 2 + (e.after_y - e.before_y) ^ 2 + (e.after_z - e.before_z) ^ 2) AS metres,
       e.time AS time ORDER BY time
