// Which things have had more than one name, and what is the runner-up?
MATCH (o:Object {scene: $scene}) WHERE size(o.vote_labels) > 1
RETURN o.category AS category, o.vote_labels[1] AS runner_up, o.confidence AS confidence ORDER BY confidence
