CREATE CONSTRAINT scenemem_record IF NOT EXISTS FOR (r:SceneMemRecord) REQUIRE (r.scene, r.key) IS UNIQUE
