PRAGMA application_id = 1835823715;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE cases (
  run TEXT NOT NULL REFERENCES runs (id),
  position INTEGER NOT NULL,
  complete INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  PRIMARY KEY (run, position)
);
INSERT INTO "cases" VALUES('20261225-102247-3be7',0,1,'{"model":"tiny-bert","task":"forward","batch":1,"seq":8,"precision":"fp32","device":"cpu","threads":2,"replicas":1,"api":"low","image_size":null,"new_tokens":null,"rank":null,"complete":true,"schedule":"interleaved","rounds":8,"timing_s":0.30680269649812986,"foreign_cores":null,"verdict":{"kind":"unresolved","fastest":["onnxruntime","torch"],"caveats":[]},"results":[{"name":"torch","stack":"torch","status":"ok","reason":null,"steps":64,"launches":1,"latency_ms":{"median":2.772001,"low":2.3277154321225106,"high":2.915438019016095,"mean":2.764436890625,"stdev":0.34056617081835466,"p95":null,"p99":null},"throughput":{"value":360.7502306095849,"unit":"samples/s"},"ratio":{"value":8.414716132189092,"low":7.100895256975884,"high":9.208627285775513},"first_token_ms":null,"decode_tokens_per_s":null,"load_ms":8182.791547999841,"first_call_ms":36.578799000000004,"peak_rss_mib":732.0,"cores_used":2.03066308808223,"agreement":{"state":"match","error":0.0,"limit":1e-05,"note":null},"versions":{"accelerate":"1.16.0","python":"3.11.7","torch":"2.16.0+cu132","transformers":"5.27.1"},"effective":{"attention":"sdpa","cpu_capability":"AVX2","device":"cpu","precision":"fp32","threads":2}},{"name":"onnxruntime","stack":"onnxruntime","status":"ok","reason":null,"steps":128,"launches":1,"latency_ms":{"median":0.328575,"low":0.3074561157821986,"high":0.34667215883377556,"mean":0.3324053046874999,"stdev":0.03034976207188155,"p95":0.38039119999999993,"p99":null},"throughput":{"value":3043.445179943696,"unit":"samples/s"},"ratio":{"value":1.0,"low":1.0,"high":1.0},"first_token_ms":null,"decode_tokens_per_s":null,"load_ms":149.38508700060993,"first_call_ms":4.564197,"peak_rss_mib":31.0,"cores_used":1.846554983387068,"agreement":{"state":"match","error":9.628100108404484e-08,"limit":1e-05,"note":null},"versions":{"onnxruntime":"1.32.0"},"effective":{"device":"cpu","optimization":"all","precision":"fp32","spinning":true,"threads":2}}]}');
INSERT INTO "cases" VALUES('20261225-102247-3be7',1,1,'{"model":"tiny-bert","task":"forward","batch":1,"seq":600,"precision":"fp32","device":"cpu","threads":2,"replicas":1,"api":"low","image_size":null,"new_tokens":null,"rank":null,"complete":true,"schedule":"interleaved","rounds":0,"timing_s":null,"foreign_cores":null,"verdict":{"kind":"none","fastest":[],"caveats":[]},"results":[{"name":"torch","stack":"torch","status":"too_long","reason":"the model takes at most 512 tokens","steps":0,"launches":0,"latency_ms":{"median":null,"low":null,"high":null,"mean":null,"stdev":null,"p95":null,"p99":null},"throughput":{"value":null,"unit":"samples/s"},"ratio":{"value":null,"low":null,"high":null},"first_token_ms":null,"decode_tokens_per_s":null,"load_ms":null,"first_call_ms":null,"peak_rss_mib":null,"cores_used":null,"agreement":{"state":"unchecked","error":null,"limit":null,"note":null},"versions":{},"effective":{}},{"name":"onnxruntime","stack":"onnxruntime","status":"too_long","reason":"the model takes at most 512 tokens","steps":0,"launches":0,"latency_ms":{"median":null,"low":null,"high":null,"mean":null,"stdev":null,"p95":null,"p99":null},"throughput":{"value":null,"unit":"samples/s"},"ratio":{"value":null,"low":null,"high":null},"first_token_ms":null,"decode_tokens_per_s":null,"load_ms":null,"first_call_ms":null,"peak_rss_mib":null,"cores_used":null,"agreement":{"state":"unchecked","error":null,"limit":null,"note":null},"versions":{},"effective":{}}]}');
CREATE TABLE runs (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  started TEXT NOT NULL,
  mlrace_version TEXT NOT NULL,
  command TEXT NOT NULL,
  planned_cases INTEGER NOT NULL,
  machine TEXT NOT NULL,
  plan TEXT NOT NULL
);
INSERT INTO "runs" VALUES(1,'20261225-102247-3be7','2026-12-25T10:22:47Z','0.1.0','mlrace run tiny-bert --seq 8,600 --stack torch,onnxruntime --budget 0.3s',2,'{"host": "host", "os": "Linux", "architecture": "x86_64", "cpu": "AMD EPYC", "cores": 2, "logical_cpus": 2, "memory_mib": 24102}','{"models":[{"name":"tiny-bert","source":"preset","location":"tiny-bert","revision":"e6f080453fe8957d","weights":"random","layers":null,"image_size":null}],"contenders":[{"name":"torch","stack":"torch","script":null,"python":null,"pins":[],"options":{}},{"name":"onnxruntime","stack":"onnxruntime","script":null,"python":null,"pins":[],"options":{}}],"cases":[{"model":"tiny-bert","task":"forward","batch":1,"seq":8,"precision":"fp32","device":"cpu","threads":2,"replicas":1,"api":"low","image_size":null,"new_tokens":null,"rank":null},{"model":"tiny-bert","task":"forward","batch":1,"seq":600,"precision":"fp32","device":"cpu","threads":2,"replicas":1,"api":"low","image_size":null,"new_tokens":null,"rank":null}],"rules":{"protocol":"race","tie":0.03,"budget_s":0.3,"warmup":1,"repeats":30,"max_rounds":1000,"max_launches":8,"max_error":null},"texts":[],"seed":0,"timeout_s":600.0,"memory_limit_bytes":null,"trust_remote_code":false,"default_stacks":false}');
CREATE TABLE samples (
  run TEXT NOT NULL REFERENCES runs (id),
  position INTEGER NOT NULL,
  contender TEXT NOT NULL,
  launch INTEGER NOT NULL,
  round INTEGER,
  phase TEXT NOT NULL,
  wall_ns INTEGER NOT NULL,
  cpu_ns INTEGER NOT NULL,
  first_token_ns INTEGER
);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'first',36578799,48464735,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'warmup',3207797,4110125,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'warmup',2838715,2843694,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'warmup',2846702,2851889,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'warmup',4210765,8221843,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'warmup',3220902,7225057,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'warmup',2991122,6995558,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'warmup',2887026,2891884,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,NULL,'warmup',2687102,2691810,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'first',4564197,3637672,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',550010,552925,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',458639,461624,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',407273,410078,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',356657,359233,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',327022,329436,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',338844,341449,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',360255,363190,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',318386,320861,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,NULL,'warmup',348543,351218,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'discarded',4108815,5949398,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'timed',3264173,7274499,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'timed',2979470,6946767,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'timed',3165568,3171137,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'timed',3011279,7017347,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'timed',2830030,6833113,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'timed',2696460,6703671,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'timed',2576065,2581383,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'torch',1,1,'timed',2734331,6720292,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'discarded',634999,638305,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',375353,378079,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',377617,380222,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',345267,347731,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',347350,349865,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',389349,392184,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',345708,348412,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',425477,3631881,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',329487,331981,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',284143,286326,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',303628,306074,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',360836,363401,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',311624,314299,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',362027,365574,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',322423,325499,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',312866,315150,NULL);
INSERT INTO "samples" VALUES('20261225-102247-3be7',0,'onnxruntime',1,1,'timed',345096,347761,NULL);
CREATE INDEX samples_by_case ON samples (run, position);
COMMIT;
