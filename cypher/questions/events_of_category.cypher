UNWIND $categories AS category
MATCH (e:Event {scene: $scene, category: category})
WHERE e.kind IN $kinds AND e.time >= $since
RETURN e.kind AS kind, e.object_id AS id, e.category AS category, e.time AS time,
       [e.before_x, e.before_y, e.before_z] AS before, [e.after_x, e.after_y, e.after_z] AS after
ORDER BY time, e.id
