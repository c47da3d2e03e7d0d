openapi: 3.1.0
info:
  title: copycast
  description: Ranks headlines before they are tested, and measures how far a predictor can be trusted on real A/B tests.
  license:
    name: MIT OR Apache-2.0
    identifier: MIT OR Apache-2.0
  version: 0.2.0
paths:
  /healthz:
    get:
      tags:
      - service
      summary: The process is alive.
      operationId: healthz
      responses:
        '200':
          description: Alive
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /metrics:
    get:
      tags:
      - service
      summary: This process's metrics, for Prometheus.
      operationId: prometheus
      responses:
        '200':
          description: The text format
          content:
            text/plain:
              schema:
                type: string
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /readyz:
    get:
      tags:
      - service
      summary: The database answers, and its disk is not full.
      operationId: readyz
      responses:
        '200':
          description: Ready
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/datasets:
    get:
      tags:
      - datasets
      summary: List datasets, newest first.
      operationId: list_datasets
      parameters:
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Defaults to 50.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Dataset'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - datasets
      summary: Upload A/B tests or a history of sends, and get their audit.
      description: CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not, with a row for each variant or send.
      operationId: create_dataset
      parameters:
      - name: name
        in: query
        description: For a new dataset; defaults to the file's name.
        required: false
        schema:
          type: string
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
      - name: min_impressions
        in: query
        description: |-
          Smaller variants and sends are not evaluated. Defaults to 3,000, or less if that leaves too
          few; 200 for MIND, and 300 for Reddit.
        required: false
        schema:
          type: integer
          format: int64
          maximum: 1000000000000
          minimum: 0
      - name: corpus
        in: query
        required: false
        schema:
          type: string
          description: |-
            A public corpus. The Upworthy splits are downloaded. `mind` takes the multipart files `news` and
            `behaviors`, and `reddit` SNAP's file.
          enum:
          - upworthy-exploratory
          - upworthy-holdout
          - upworthy-confirmatory
          - mind
          - reddit
      - name: preview
        in: query
        description: Answer with the first rows and the audit, and store nothing.
        required: false
        schema:
          type: boolean
      - name: package_column
        in: query
        description: The column that names the test. Repeat it if several do so together
        required: false
        schema:
          type: array
          items:
            type: string
            pattern: ^[^\x00]*$
      - name: text_column
        in: query
        description: The column with the headline. Repeat it to join several
        required: false
        schema:
          type: array
          items:
            type: string
            pattern: ^[^\x00]*$
      - name: impressions_column
        in: query
        description: The column with the impressions or deliveries; blank for none
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: clicks_column
        in: query
        description: The column with the clicks or opens
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: rate_column
        in: query
        description: A click or open rate, in place of clicks
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: outcome_column
        in: query
        description: 'The result in any form: clicks, opens, a rate, or a plain number such as views'
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: date_column
        in: query
        description: The column that says when a text went out; blank for none
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: list_column
        in: query
        description: The column that says who got a send; blank for none
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: rate_unit
        in: query
        description: What a rate without a percent sign means
        required: false
        schema:
          type: string
          description: What a rate without a percent sign means.
          enum:
          - percent
          - fraction
      - name: date_order
        in: query
        description: What a date such as 3/5/2026 means
        required: false
        schema:
          type: string
          description: What a date such as 3/5/2026 means.
          enum:
          - day_first
          - month_first
      - name: history
        in: query
        description: Take every row as a send. Without dates, the first row is the oldest
        required: false
        schema:
          type: boolean
      - name: encoding
        in: query
        description: The file's encoding, such as windows-1252, macintosh or utf-16le
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: sheet
        in: query
        description: The sheet of a workbook
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Form'
      responses:
        '200':
          description: A preview; nothing was stored
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        '201':
          description: The new dataset
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/datasets/{id}:
    get:
      tags:
      - datasets
      summary: Read a dataset's audit.
      operationId: get_dataset
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The dataset
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - datasets
      summary: Delete a dataset with its packages and sends. Jobs keep their own copies.
      operationId: delete_dataset
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: Deleted
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - datasets
      summary: Rename a dataset, or change its `min_impressions`.
      operationId: update_dataset
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DatasetUpdate'
      responses:
        '200':
          description: The dataset
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/datasets/{id}/files:
    post:
      tags:
      - datasets
      summary: Add a later export. Tests and sends that are there already are replaced, never doubled.
      description: The file is read with the dataset's earlier choices, where the request makes no others.
      operationId: add_dataset_files
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: name
        in: query
        description: For a new dataset; defaults to the file's name.
        required: false
        schema:
          type: string
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
      - name: min_impressions
        in: query
        description: |-
          Smaller variants and sends are not evaluated. Defaults to 3,000, or less if that leaves too
          few; 200 for MIND, and 300 for Reddit.
        required: false
        schema:
          type: integer
          format: int64
          maximum: 1000000000000
          minimum: 0
      - name: corpus
        in: query
        required: false
        schema:
          type: string
          description: |-
            A public corpus. The Upworthy splits are downloaded. `mind` takes the multipart files `news` and
            `behaviors`, and `reddit` SNAP's file.
          enum:
          - upworthy-exploratory
          - upworthy-holdout
          - upworthy-confirmatory
          - mind
          - reddit
      - name: preview
        in: query
        description: Answer with the first rows and the audit, and store nothing.
        required: false
        schema:
          type: boolean
      - name: package_column
        in: query
        description: The column that names the test. Repeat it if several do so together
        required: false
        schema:
          type: array
          items:
            type: string
            pattern: ^[^\x00]*$
      - name: text_column
        in: query
        description: The column with the headline. Repeat it to join several
        required: false
        schema:
          type: array
          items:
            type: string
            pattern: ^[^\x00]*$
      - name: impressions_column
        in: query
        description: The column with the impressions or deliveries; blank for none
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: clicks_column
        in: query
        description: The column with the clicks or opens
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: rate_column
        in: query
        description: A click or open rate, in place of clicks
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: outcome_column
        in: query
        description: 'The result in any form: clicks, opens, a rate, or a plain number such as views'
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: date_column
        in: query
        description: The column that says when a text went out; blank for none
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: list_column
        in: query
        description: The column that says who got a send; blank for none
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: rate_unit
        in: query
        description: What a rate without a percent sign means
        required: false
        schema:
          type: string
          description: What a rate without a percent sign means.
          enum:
          - percent
          - fraction
      - name: date_order
        in: query
        description: What a date such as 3/5/2026 means
        required: false
        schema:
          type: string
          description: What a date such as 3/5/2026 means.
          enum:
          - day_first
          - month_first
      - name: history
        in: query
        description: Take every row as a send. Without dates, the first row is the oldest
        required: false
        schema:
          type: boolean
      - name: encoding
        in: query
        description: The file's encoding, such as windows-1252, macintosh or utf-16le
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: sheet
        in: query
        description: The sheet of a workbook
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/File'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Form'
      responses:
        '200':
          description: A preview; nothing was stored
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        '201':
          description: The dataset, with what changed in `merged`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/datasets/{id}/patterns:
    get:
      tags:
      - datasets
      summary: 'What works for a dataset''s readers: the traits, words and phrases that stand out.'
      operationId: dataset_patterns
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The patterns
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Patterns'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/datasets/{id}/sends:
    get:
      tags:
      - datasets
      summary: List a dataset's sends, oldest first.
      operationId: list_sends
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
          pattern: ^[0-9]{1,9}$
      - name: limit
        in: query
        description: Defaults to 50.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_DatasetSend'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/encoders:
    get:
      tags:
      - rankers
      summary: List the encoders, with how far this process is in downloading and loading each.
      operationId: list_encoders
      responses:
        '200':
          description: All of them
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_EncoderStatus'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/experiments:
    get:
      tags:
      - experiments
      summary: List experiments, newest first, or find one by your own `test_id`.
      operationId: list_experiments
      parameters:
      - name: test_id
        in: query
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: dataset_id
        in: query
        required: false
        schema:
          type: string
          format: uuid
      - name: finished
        in: query
        description: Only those that have ended, or only those that have not.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Experiment'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - experiments
      summary: Start a live test, from texts or from a ranking.
      operationId: create_experiment
      parameters:
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ExperimentRequest'
        required: true
      responses:
        '201':
          description: The experiment, with its first shares
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Experiment'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/experiments/{id}:
    get:
      tags:
      - experiments
      summary: Read an experiment's shares and decision.
      operationId: get_experiment
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The experiment
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Experiment'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - experiments
      summary: Delete an experiment and its counts. The test that it left in a dataset stays.
      operationId: delete_experiment
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: Deleted
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/experiments/{id}/counts:
    post:
      tags:
      - experiments
      summary: Add the impressions and clicks that are new since your last post.
      operationId: post_counts
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CountsRequest'
        required: true
      responses:
        '200':
          description: The experiment; the counts are durable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Experiment'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/experiments/{id}/stop:
    post:
      tags:
      - experiments
      summary: End an experiment now, with the best guess as the variant to use.
      operationId: stop_experiment
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The experiment
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Experiment'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/experiments/{id}/variants:
    post:
      tags:
      - experiments
      summary: Add variants to an experiment that has not ended.
      operationId: add_variants
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewVariantsRequest'
        required: true
      responses:
        '200':
          description: The experiment, with new shares
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Experiment'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs:
    get:
      tags:
      - jobs
      summary: List jobs, newest first.
      operationId: list_jobs
      parameters:
      - name: kind
        in: query
        required: false
        schema:
          type: string
          enum:
          - evaluation
          - ranking
          - training
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - queued
          - running
          - paused
          - succeeded
          - failed
          - cancelled
      - name: dataset_id
        in: query
        required: false
        schema:
          type: string
          format: uuid
      - name: cursor
        in: query
        required: false
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Job'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - jobs
      summary: Evaluate predictors on a dataset, or with `dry_run` see what that would take.
      operationId: create_job
      parameters:
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JobRequest'
        required: true
      responses:
        '200':
          description: A dry run; nothing was started
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DryRun'
        '202':
          description: The new job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}:
    get:
      tags:
      - jobs
      summary: Read a job's status, progress and spending.
      operationId: get_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - jobs
      summary: Delete a job, with its observations.
      operationId: delete_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: Deleted
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/analysis:
    get:
      tags:
      - results
      summary: Every analysis of the study.
      operationId: job_analysis
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: screen
        in: query
        description: The job's own screen, which is the default, or a narrower one.
        required: false
        schema:
          type: string
          description: |-
            `all` is every eligible package. In `reliable` ones the top CTR beats the runner-up, and in
            `strict` ones it beats every other variant after a Bonferroni correction.
          enum:
          - all
          - reliable
          - strict
      - name: aggregation
        in: query
        description: How panels are pooled. Defaults to `mean`.
        required: false
        schema:
          type: string
          description: How a panel's personas are pooled, after each one's draws have been averaged.
          enum:
          - mean
          - median
          - trimmed
          - zscore
          - borda
          - condorcet
      - name: examples
        in: query
        description: How many disagreements an analysis lists for each pair of predictors. Defaults to 20.
        required: false
        schema:
          type: integer
          maximum: 2000
          minimum: 0
      responses:
        '200':
          description: The analyses
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Analysis'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/bundle:
    get:
      tags:
      - results
      summary: The spec, observations and results as an archive, for `copycast verify`.
      operationId: job_bundle
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: A zip archive
          content:
            application/zip:
              schema:
                $ref: '#/components/schemas/File'
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/File'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/cancel:
    post:
      tags:
      - jobs
      summary: Stop a job. Its finished work is kept.
      operationId: cancel_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/comparison:
    get:
      tags:
      - results
      summary: This job's predictors against another job's, paired on the tests that both scored.
      operationId: job_comparison
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: with
        in: query
        description: The id of the other job.
        required: true
        schema:
          type: string
          format: uuid
      - name: screen
        in: query
        description: The narrower of the jobs' screens, which is the default, or a still narrower one.
        required: false
        schema:
          type: string
          description: |-
            `all` is every eligible package. In `reliable` ones the top CTR beats the runner-up, and in
            `strict` ones it beats every other variant after a Bonferroni correction.
          enum:
          - all
          - reliable
          - strict
      - name: aggregation
        in: query
        description: How panels are pooled. Defaults to `mean`.
        required: false
        schema:
          type: string
          description: How a panel's personas are pooled, after each one's draws have been averaged.
          enum:
          - mean
          - median
          - trimmed
          - zscore
          - borda
          - condorcet
      responses:
        '200':
          description: The comparison
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comparison'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/events:
    get:
      tags:
      - jobs
      summary: Follow a job as server-sent events.
      description: Each event's data is the job. They come twice a second, and end when the job stops.
      operationId: job_events
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: Events
          content:
            text/event-stream:
              schema: {}
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/metrics:
    get:
      tags:
      - results
      summary: Each predictor's validity, the gaps between them, and the verdicts.
      operationId: job_metrics
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: screen
        in: query
        description: The job's own screen, which is the default, or a narrower one.
        required: false
        schema:
          type: string
          description: |-
            `all` is every eligible package. In `reliable` ones the top CTR beats the runner-up, and in
            `strict` ones it beats every other variant after a Bonferroni correction.
          enum:
          - all
          - reliable
          - strict
      - name: aggregation
        in: query
        description: How panels are pooled. Defaults to `mean`.
        required: false
        schema:
          type: string
          description: How a panel's personas are pooled, after each one's draws have been averaged.
          enum:
          - mean
          - median
          - trimmed
          - zscore
          - borda
          - condorcet
      - name: examples
        in: query
        description: How many disagreements an analysis lists for each pair of predictors. Defaults to 20.
        required: false
        schema:
          type: integer
          maximum: 2000
          minimum: 0
      responses:
        '200':
          description: The metrics
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Metrics'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/observations:
    get:
      tags:
      - results
      summary: List a job's observations, the unusable ones too.
      operationId: job_observations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: failed
        in: query
        description: True for only those that have a `flaw`, and false for only those that have a score.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_NamedObservation'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/observations.csv:
    get:
      tags:
      - results
      summary: All of a job's observations as CSV, with texts, test ids and personas spelled out.
      operationId: job_observations_csv
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The observations
          content:
            text/csv:
              schema:
                type: string
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/report:
    get:
      tags:
      - results
      summary: The study as one self-contained page.
      operationId: job_report
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: screen
        in: query
        description: The job's own screen, which is the default, or a narrower one.
        required: false
        schema:
          type: string
          description: |-
            `all` is every eligible package. In `reliable` ones the top CTR beats the runner-up, and in
            `strict` ones it beats every other variant after a Bonferroni correction.
          enum:
          - all
          - reliable
          - strict
      - name: aggregation
        in: query
        description: How panels are pooled. Defaults to `mean`.
        required: false
        schema:
          type: string
          description: How a panel's personas are pooled, after each one's draws have been averaged.
          enum:
          - mean
          - median
          - trimmed
          - zscore
          - borda
          - condorcet
      - name: examples
        in: query
        description: How many disagreements an analysis lists for each pair of predictors. Defaults to 20.
        required: false
        schema:
          type: integer
          maximum: 2000
          minimum: 0
      responses:
        '200':
          description: The report
          content:
            text/html:
              schema:
                type: string
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/resume:
    post:
      tags:
      - jobs
      summary: Continue a paused or cancelled job, with new caps if you give them.
      description: The job also takes up a corrected `base_url`, and model settings that were changed to cure it.
      operationId: resume_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ResumeRequest'
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs/{id}/scores:
    get:
      tags:
      - results
      summary: Each variant's scores as CSV.
      operationId: job_scores
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: screen
        in: query
        description: The job's own screen, which is the default, or a narrower one.
        required: false
        schema:
          type: string
          description: |-
            `all` is every eligible package. In `reliable` ones the top CTR beats the runner-up, and in
            `strict` ones it beats every other variant after a Bonferroni correction.
          enum:
          - all
          - reliable
          - strict
      - name: aggregation
        in: query
        description: How panels are pooled. Defaults to `mean`.
        required: false
        schema:
          type: string
          description: How a panel's personas are pooled, after each one's draws have been averaged.
          enum:
          - mean
          - median
          - trimmed
          - zscore
          - borda
          - condorcet
      - name: examples
        in: query
        description: How many disagreements an analysis lists for each pair of predictors. Defaults to 20.
        required: false
        schema:
          type: integer
          maximum: 2000
          minimum: 0
      responses:
        '200':
          description: The scores
          content:
            text/csv:
              schema:
                type: string
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/models:
    get:
      tags:
      - panels
      summary: List the known models of the configured providers. Others can be named too.
      operationId: list_models
      responses:
        '200':
          description: All of them
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Model'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/packages:
    get:
      tags:
      - packages
      summary: List packages, newest first.
      operationId: list_packages
      parameters:
      - name: dataset_id
        in: query
        required: false
        schema:
          type: string
          format: uuid
      - name: cursor
        in: query
        required: false
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Package'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - packages
      summary: Submit one A/B test, with or without its outcomes.
      operationId: create_package
      parameters:
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PackageRequest'
        required: true
      responses:
        '201':
          description: The new package
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Package'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/packages/{id}:
    get:
      tags:
      - packages
      summary: Read a package, with the screens it passes.
      operationId: get_package
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The package
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Package'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - packages
      summary: Delete a package from its dataset.
      operationId: delete_package
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: Deleted
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/packages/{id}/outcomes:
    put:
      tags:
      - packages
      summary: Add or replace outcomes, once the real test has them.
      operationId: set_outcomes
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OutcomesRequest'
        required: true
      responses:
        '200':
          description: The package
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Package'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/panels:
    get:
      tags:
      - panels
      summary: List every version of every panel, newest first.
      operationId: list_panels
      parameters:
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Defaults to 50.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_StoredPanel'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - panels
      summary: Create a panel, or the next version of one.
      operationId: create_panel
      parameters:
      - name: name
        in: query
        description: Takes the place of the body's `name`.
        required: false
        schema:
          type: string
          pattern: ^[A-Za-z0-9_-]{1,64}$
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PanelRequest'
        required: true
      responses:
        '201':
          description: The new version
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredPanel'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/panels/{id}:
    get:
      tags:
      - panels
      summary: Read a panel.
      operationId: get_panel
      parameters:
      - name: id
        in: path
        description: '`name@version`, or a name for its latest version'
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The panel
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredPanel'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/rankers:
    get:
      tags:
      - rankers
      summary: List your rankers, newest first.
      operationId: list_rankers
      parameters:
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Defaults to 50.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Ranker'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - rankers
      summary: Train a ranker on a dataset, as a job.
      operationId: create_ranker
      parameters:
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RankerRequest'
        required: true
      responses:
        '202':
          description: The ranker, with the job that trains it
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ranker'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/rankers/{id}:
    get:
      tags:
      - rankers
      summary: Read a ranker, with its out-of-fold validity.
      operationId: get_ranker
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The ranker
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ranker'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - rankers
      summary: Delete a ranker, with the job that trained it.
      operationId: delete_ranker
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: Deleted
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/rankings:
    get:
      tags:
      - rankings
      summary: List rankings, newest first.
      operationId: list_rankings
      parameters:
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Defaults to 50.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Ranking'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - rankings
      summary: Rank variants, best first.
      operationId: create_ranking
      parameters:
      - name: Idempotency-Key
        in: header
        description: A repeat with the same key and request creates nothing, and gets the same resource.
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: '[!-~]'
      - name: Prefer
        in: header
        description: '`wait=N`: seconds to wait for a model, 30 by default'
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RankingRequest'
        required: true
      responses:
        '200':
          description: The ranking
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ranking'
        '202':
          description: Its job is not done; poll `Location`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ranking'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/rankings/estimate:
    post:
      tags:
      - rankings
      summary: See the calls and cost that a ranking would take, and start nothing.
      operationId: estimate_ranking
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RankingRequest'
        required: true
      responses:
        '200':
          description: What it would take
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DryRun'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/rankings/{id}:
    get:
      tags:
      - rankings
      summary: Read a ranking.
      operationId: get_ranking
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: explain
        in: query
        description: Add what each word does to a ranker's score.
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: The ranking
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ranking'
        '202':
          description: Its job is not done
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ranking'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - rankings
      summary: Delete a ranking, with its job.
      operationId: delete_ranking
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: Deleted
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/results:
    get:
      tags:
      - results
      summary: Predictors by dataset, across all finished evaluations.
      operationId: list_results
      parameters:
      - name: model
        in: query
        description: As `provider/model`.
        required: false
        schema:
          type: string
          pattern: ^[^\x00]*$
      - name: kind
        in: query
        required: false
        schema:
          type: string
          enum:
          - ranker
          - panel
          - baseline
          - listwise
          - column
          - length
      - name: dataset_id
        in: query
        required: false
        schema:
          type: string
          format: uuid
      - name: cursor
        in: query
        required: false
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Counts jobs, each of which gives a row for each of its predictors.
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_ResultRow'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/scores:
    post:
      tags:
      - rankings
      summary: Score each text on its own, and store nothing.
      operationId: score_texts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScoresRequest'
        required: true
      responses:
        '200':
          description: A score for each text
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scores'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/track-records:
    get:
      tags:
      - experiments
      summary: For each predictor, how often its frozen prediction named the later winner.
      operationId: list_track_records
      parameters:
      - name: dataset_id
        in: query
        description: Only the experiments of this dataset.
        required: false
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: All of them
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_TrackRecord'
        4XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: An RFC 9457 problem. 429 and 503 come with Retry-After.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
components:
  schemas:
    Aggregation:
      type: string
      description: How a panel's personas are pooled, after each one's draws have been averaged.
      enum:
      - mean
      - median
      - trimmed
      - zscore
      - borda
      - condorcet
    Analysis:
      type: object
      required:
      - funnel
      - persona_effects
      - blends
      - rq1
      - rq3
      - sensitivity
      - draws
      - power
      - unavailable
      properties:
        funnel:
          $ref: '#/components/schemas/Funnel'
        persona_effects:
          type: array
          items:
            $ref: '#/components/schemas/PersonaEffect'
          description: Did personas help? Each panel against the same model without them.
        blends:
          type: array
          items:
            $ref: '#/components/schemas/Blend'
          description: Does each predictor add anything to the job's ranker?
        best_predictor:
          oneOf:
          - $ref: '#/components/schemas/BestPredictor'
            description: What following the best predictor gains and costs. Null if none is meaningful.
          - type: 'null'
        rq1:
          $ref: '#/components/schemas/Rq1'
          description: Does each predictor beat chance, and the others?
        rq2:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Strength'
          description: |-
            Does validity grow with the strength of the real effect? For the predictors that scored all
            eligible packages.
        rq3:
          $ref: '#/components/schemas/Rq3'
          description: Does the result survive other pooling rules, seeds, personas, models and prompts?
        sensitivity:
          type: array
          items:
            $ref: '#/components/schemas/Subset'
        draws:
          type: array
          items:
            $ref: '#/components/schemas/DrawCurve'
          description: Validity against the number of draws.
        noise_ceiling:
          oneOf:
          - $ref: '#/components/schemas/NoiseCeiling'
          - type: 'null'
        power:
          type: array
          items:
            $ref: '#/components/schemas/Detectable'
        ctr_gain:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/CtrGain'
          description: |-
            The CTR gained by following a predictor's pick instead of choosing at random. For the
            predictors that scored all eligible packages, since a screen would inflate the gain.
        unavailable:
          type: array
          items:
            $ref: '#/components/schemas/Unavailable'
          description: Analyses that lack a predictor, because they need packages which it did not score.
    Assessment:
      type: object
      required:
      - summary
      - learned
      - ranker
      - min_impressions
      - trained_on_tests
      - trained_on_texts
      properties:
        summary:
          type: string
          description: The finding in plain words.
        learned:
          type: boolean
          description: It beats both chance and the built-in ranker, by more than noise.
        judged_on:
          $ref: '#/components/schemas/JudgedOn'
        ranker:
          $ref: '#/components/schemas/HeldOut'
        built_in:
          oneOf:
          - $ref: '#/components/schemas/HeldOut'
          - type: 'null'
        gain:
          oneOf:
          - $ref: '#/components/schemas/Estimate'
            description: Its τ-b less the built-in ranker's, paired.
          - type: 'null'
        random_top1:
          type:
          - number
          - 'null'
          format: double
        more_data:
          oneOf:
          - $ref: '#/components/schemas/MoreData'
            description: Null where there is too little to judge on.
          - type: 'null'
        lean:
          type:
          - number
          - 'null'
          format: double
          description: The weight that it gives the built-in ranker's score, where 1 is in full.
        min_impressions:
          type: integer
          format: int64
          description: For these figures. It is 1 where the dataset's own threshold leaves too few packages.
          minimum: 0
        near_copy_cosine:
          type:
          - number
          - 'null'
          format: double
          description: |-
            Tests with texts this alike were kept in one fold. It is above 0.8, or null for repeats
            only, where the copy follows a formula.
        outcome_name:
          type:
          - string
          - 'null'
          description: What it predicts, such as "opens".
        trained_on_tests:
          type: integer
          minimum: 0
        trained_on_sends:
          type: integer
          minimum: 0
        trained_on_texts:
          type: integer
          minimum: 0
    Audit:
      type: object
      required:
      - eligible_packages
      - eligible_variants
      - reliable
      - strict
      - packages
      - variants
      - min_impressions
      - dropped
      - screens
      - lower_min_impressions
      - sends
      - totals
      - ranker_overlap
      - rows
      - skipped_rows
      - notes
      properties:
        eligible_packages:
          type: integer
          description: Packages with two or more variants of at least `min_impressions`.
          minimum: 0
        eligible_variants:
          type: integer
          minimum: 0
        reliable:
          type: integer
          minimum: 0
        strict:
          type: integer
          minimum: 0
        packages:
          type: integer
          minimum: 0
        variants:
          type: integer
          minimum: 0
        min_impressions:
          type: integer
          format: int64
          minimum: 0
        dropped:
          $ref: '#/components/schemas/Dropped'
        screens:
          type: array
          items:
            $ref: '#/components/schemas/ScreenAudit'
        noise_ceiling:
          oneOf:
          - $ref: '#/components/schemas/NoiseCeiling'
          - type: 'null'
        lower_min_impressions:
          type: array
          items:
            $ref: '#/components/schemas/LowerThreshold'
          description: What a lower `min_impressions` would keep, when small tests leave few packages eligible.
        sends:
          type: integer
          description: Texts that went out in no test, before any threshold.
          minimum: 0
        history:
          oneOf:
          - $ref: '#/components/schemas/HistoryAudit'
            description: Null if there are no sends.
          - type: 'null'
        totals:
          $ref: '#/components/schemas/Totals'
        ranker_overlap:
          $ref: '#/components/schemas/Overlap'
          description: Overlap with the built-in ranker's training data.
        rows:
          type: integer
          description: Data rows of the latest upload, the skipped ones too.
          minimum: 0
        skipped_rows:
          $ref: '#/components/schemas/SkippedRows'
        columns:
          oneOf:
          - $ref: '#/components/schemas/Mapping'
            description: Which column was used for what; null when the source is no table.
          - type: 'null'
        tool:
          type:
          - string
          - 'null'
          description: The tool whose export this was recognised as.
        encoding:
          type:
          - string
          - 'null'
          description: Null for a workbook, or when the source is no table.
        sheet:
          type:
          - string
          - 'null'
          description: The sheet that was read, of a workbook with several.
        sheets:
          type: array
          items:
            type: string
          description: All of that workbook's sheets.
        date_order:
          oneOf:
          - $ref: '#/components/schemas/DateOrder'
            description: How dates such as 3/5/2026 were read; null when there are none.
          - type: 'null'
        outcome:
          oneOf:
          - $ref: '#/components/schemas/Measure'
            description: Null when nothing is known but that there are impressions and clicks.
          - type: 'null'
        min_impressions_lowered_from:
          type:
          - integer
          - 'null'
          format: int64
          description: The usual `min_impressions`, if a lower one was taken because it left too little.
          minimum: 0
        notes:
          type: array
          items:
            type: string
          description: What the user should know about how the data was read, in plain words.
    BaselinePredictor:
      type: object
      required:
      - model
      - draws
      - temperature
      - seed
      - prompt
      - template
      - audience
      - listwise
      - kind
      - name
      properties:
        model:
          $ref: '#/components/schemas/Model'
        draws:
          type: integer
          minimum: 0
        temperature:
          type: number
          format: double
        seed:
          type: integer
          format: int32
          description: As the request gave it.
        first_seed:
          type:
          - integer
          - 'null'
          format: int32
          description: Draw d is sent this plus d. If it is absent, it is `seed`.
        prompt:
          type: string
          description: The framing, the wording, `listwise` or `custom`.
        template:
          type: string
        audience:
          type: string
        panel:
          oneOf:
          - $ref: '#/components/schemas/Panel'
          - type: 'null'
        listwise:
          type: boolean
          description: Each call shows a whole package.
        kind:
          type: string
          enum:
          - baseline
        name:
          type: string
    Behaviour:
      type: object
      required:
      - name
      - top1_over_chance
      - tied_at_top
      - all_tied
      properties:
        name:
          type: string
        top1_over_chance:
          $ref: '#/components/schemas/Estimate'
          description: '`top1` minus that of a random pick, package by package.'
        tied_at_top:
          type: integer
          description: Packages in which several variants share the best score.
          minimum: 0
        all_tied:
          type: integer
          description: Packages in which every variant has the same score.
          minimum: 0
        within_package_sd:
          type:
          - number
          - 'null'
          format: double
          description: The mean, over packages, of the population SD of the scores in one.
    BestGain:
      type: object
      required:
      - screen
      - relative
      properties:
        screen:
          $ref: '#/components/schemas/Screen'
          description: The packages behind `relative`. Under any screen but `all`, it overstates a usual test's gain.
        relative:
          $ref: '#/components/schemas/Estimate'
          description: 'The CTR of its pick over that of a random pick: 0.1 is 10% more.'
        over_all_packages:
          type:
          - number
          - 'null'
          format: double
          description: The same over all eligible packages, if it gains nothing in those that fail the screen.
    BestPredictor:
      type: object
      description: Of the predictors with the verdict `meaningful`, the one with the highest τ-b.
      required:
      - name
      properties:
        name:
          type: string
        gain:
          oneOf:
          - $ref: '#/components/schemas/BestGain'
            description: Null for a history, whose sends differ in more than their wording.
          - type: 'null'
        cost_per_package_usd:
          type:
          - number
          - 'null'
          format: double
          description: What it costs to score one more package. Null for a model with no known price.
    Bin:
      type: object
      description: The packages whose p is at least `p_from` and below `p_to`. The first bin includes 0.5.
      required:
      - p_from
      - p_to
      - top1
      - kendall_tau_b
      properties:
        p_from:
          type: number
          format: double
        p_to:
          type: number
          format: double
        random_top1:
          type:
          - number
          - 'null'
          format: double
        top1:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
    Blend:
      type: object
      required:
      - name
      - ranker
      - weight
      - blend
      - ranker_alone
      - gain
      - finding
      properties:
        name:
          type: string
          description: The predictor that is blended with the ranker.
        ranker:
          type: string
          description: The job's ranker; of several, the one with the highest τ-b.
        weight:
          type: number
          format: double
          description: The predictor's share of the blend, from 0 to 1, when it is fitted on all packages.
        blend:
          $ref: '#/components/schemas/MainMetrics'
          description: Out of fold, on the packages that both scored.
        ranker_alone:
          $ref: '#/components/schemas/MainMetrics'
          description: On the same packages.
        gain:
          $ref: '#/components/schemas/MainMetrics'
          description: The blend minus the ranker alone, paired.
        finding:
          $ref: '#/components/schemas/BlendFinding'
    BlendFinding:
      type: string
      description: A predictor `adds` if the intervals of the blend's τ-b and of its gain in τ-b are both above 0.
      enum:
      - adds
      - not_shown
      - too_few_packages
    Breakdown:
      type: object
      required:
      - top1
      - bottom1
      - lift
      - kendall_tau_b
      - spearman_rho
      - gamma
      - name
      - by
      properties:
        top1:
          $ref: '#/components/schemas/Estimate'
        bottom1:
          $ref: '#/components/schemas/Estimate'
        lift:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
        spearman_rho:
          $ref: '#/components/schemas/Estimate'
        gamma:
          $ref: '#/components/schemas/Estimate'
        name:
          type: string
        by:
          type: string
          description: The pooling rule or the persona.
    Calibration:
      type: object
      description: Within a test, true logit CTR is a slope times the score, plus noise.
      required:
      - slope
      - residual_sd
      properties:
        slope:
          type: number
          format: double
          description: The slope's expected value.
        slope_sd:
          type: number
          format: double
          description: How unsure the slope is.
        residual_sd:
          type: number
          format: double
          description: The SD of the noise.
        base_logit:
          type:
          - number
          - 'null'
          format: double
          description: A typical variant's logit CTR; null where the audience's rate is not known.
    CapField:
      type: string
      enum:
      - max_cost_usd
      - max_calls
    Cause:
      type: string
      enum:
      - cost_cap
      - call_cap
      - bad_key
      - barred
      - unknown_model
      - setting_refused
      - quota_spent
      - unusable_replies
      - provider_unavailable
      - encoder_unavailable
      - ranker_gone
      - cannot_train
      - workers_died
      - internal
      - rate_limited
      - busy
      - no_worker
      - database
    ChangeCounts:
      type: object
      required:
      - new
      - replaced
      - unchanged
      properties:
        new:
          type: integer
          minimum: 0
        replaced:
          type: integer
          description: Already there, with other numbers.
          minimum: 0
        unchanged:
          type: integer
          minimum: 0
    Changes:
      type: object
      description: 'What became of an upload''s tests and sends: together, and each kind apart.'
      required:
      - new
      - replaced
      - unchanged
      - tests
      - sends
      properties:
        new:
          type: integer
          minimum: 0
        replaced:
          type: integer
          description: Already there, with other numbers.
          minimum: 0
        unchanged:
          type: integer
          minimum: 0
        tests:
          $ref: '#/components/schemas/ChangeCounts'
        sends:
          $ref: '#/components/schemas/ChangeCounts'
    ColumnPredictor:
      type: object
      required:
      - column
      - kind
      - name
      properties:
        column:
          type: string
        reversed:
          type: boolean
          description: The lowest value is the best.
        kind:
          type: string
          enum:
          - column
        name:
          type: string
    ColumnSpec:
      type: object
      required:
      - kind
      - column
      properties:
        kind:
          type: string
          description: '"column": Scores that came with the upload.'
          enum:
          - column
        name:
          type:
          - string
          - 'null'
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
        column:
          type: string
        reversed:
          type:
          - boolean
          - 'null'
          description: The lowest value is the best, as in a column of ranks.
      additionalProperties: false
    Comparison:
      type: object
      required:
      - screen
      - aggregation
      - threshold
      - partial
      - packages
      - only_in_a
      - only_in_b
      - predictors_a
      - predictors_b
      - gaps
      - job_a
      - job_b
      properties:
        screen:
          $ref: '#/components/schemas/Screen'
        aggregation:
          $ref: '#/components/schemas/Aggregation'
        threshold:
          type: number
          format: double
        partial:
          type: boolean
          description: One of the jobs has not finished every package.
        packages:
          type: integer
          description: Packages that pass the screen, and have the same texts and results in both jobs.
          minimum: 0
        only_in_a:
          type: integer
          description: Packages that pass the screen, and that only the first job has.
          minimum: 0
        only_in_b:
          type: integer
          minimum: 0
        predictors_a:
          type: array
          items:
            $ref: '#/components/schemas/Validity'
          description: The first job's predictors, on the shared packages.
        predictors_b:
          type: array
          items:
            $ref: '#/components/schemas/Validity'
        gaps:
          type: array
          items:
            $ref: '#/components/schemas/Gap'
          description: Each predictor of the first job (`a`) minus each of the second (`b`).
        job_a:
          type: string
          format: uuid
          description: The job in the path.
        job_b:
          type: string
          format: uuid
          description: The job that `with` names.
    CountedText:
      type: object
      required:
      - text
      properties:
        text:
          type: string
          maxLength: 2000
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
        impressions:
          type:
          - integer
          - 'null'
          format: int64
          maximum: 1000000000000
          minimum: 0
        clicks:
          type:
          - integer
          - 'null'
          format: int64
          description: It goes with `impressions`, and is no larger.
          maximum: 1000000000000
          minimum: 0
      additionalProperties: false
    Counts:
      type: object
      description: How often a text was shown, and how often that led to a click or an open.
      required:
      - impressions
      - clicks
      properties:
        impressions:
          type: integer
          format: int64
          minimum: 0
        clicks:
          type: integer
          format: int64
          minimum: 0
    CountsRequest:
      type: object
      required:
      - variants
      properties:
        variants:
          type: array
          items:
            $ref: '#/components/schemas/NewCounts'
          description: What is new since your last post. A variant with nothing new can be left out.
          maxItems: 100
          minItems: 1
        period:
          type:
          - integer
          - 'null'
          description: |-
            The `period` whose shares they were shown by. Send it if clicks or posts can lag behind the
            shares. Defaults to the current one.
          minimum: 0
      additionalProperties: false
      examples:
      - variants:
        - clicks: 14
          impressions: 520
          index: 0
        - clicks: 21
          impressions: 480
          index: 1
    CtrGain:
      type: object
      required:
      - name
      - absolute
      - relative
      properties:
        name:
          type: string
        random_ctr:
          type:
          - number
          - 'null'
          format: double
          description: The mean CTR of a random pick, on the packages that the predictor scored.
        absolute:
          $ref: '#/components/schemas/Estimate'
          description: The CTR of the pick minus that of a random pick.
        relative:
          $ref: '#/components/schemas/Estimate'
          description: The same as a share of the package's random CTR.
    CtrSource:
      type: string
      description: 'Where a CTR comes from. `example` means that none is known: go by `clicks_per_variant`.'
      enum:
      - counts
      - request
      - audience
      - example
    CurvePoint:
      type: object
      required:
      - texts
      - kendall_tau_b
      properties:
        texts:
          type: integer
          minimum: 0
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
    Dataset:
      type: object
      required:
      - name
      - content_hash
      - audit
      - created_at
      properties:
        id:
          type:
          - string
          - 'null'
          format: uuid
          description: Null in a preview.
        name:
          type: string
        content_hash:
          type: string
          description: Covers texts, outcomes and the dates and lists of sends, whatever the file's order, format or encoding.
        same_content:
          type:
          - array
          - 'null'
          items:
            type: string
            format: uuid
          description: Other datasets with the same content hash. Lists leave it out.
        audit:
          $ref: '#/components/schemas/Audit'
        first_rows:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/PreviewRow'
          description: 'Only in a preview: the file''s first rows, as they were read.'
        merged:
          oneOf:
          - $ref: '#/components/schemas/Changes'
            description: Only in the answer to an added file.
          - type: 'null'
        created_at:
          type: string
          format: date-time
    DatasetSend:
      type: object
      required:
      - position
      - text
      - columns
      properties:
        impressions:
          type:
          - integer
          - 'null'
          format: int64
          description: Null until the result is in, and in a dataset that has no impressions.
          minimum: 0
        clicks:
          type:
          - integer
          - 'null'
          format: int64
          minimum: 0
        value:
          type:
          - number
          - 'null'
          format: double
          description: The rate or the plain number, in a dataset that has no impressions.
        position:
          type: integer
          format: int32
          description: Its place in time, from 0. Adding a file can change it.
          minimum: 0
        text:
          type: string
        date:
          type:
          - string
          - 'null'
          description: 'Such as `2026-03-05T11:00:00`: in UTC if the file named a time zone, and otherwise as written.'
        list:
          type:
          - string
          - 'null'
        columns:
          type: object
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
    DatasetUpdate:
      type: object
      description: What is left out stays as it is.
      properties:
        name:
          type:
          - string
          - 'null'
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
        min_impressions:
          type:
          - integer
          - 'null'
          format: int64
          description: Jobs that exist keep the value that they were made with.
          maximum: 1000000000000
          minimum: 0
      additionalProperties: false
      examples:
      - name: Garden club
    DateOrder:
      type: string
      description: What a date such as 3/5/2026 means.
      enum:
      - day_first
      - month_first
    Decision:
      type: string
      enum:
      - continue
      - winner
      - no_difference
    Detectable:
      type: object
      description: What τ-b, or a gap in it, the job's packages can detect.
      required:
      - n
      - sd
      - smallest_detectable
      - packages_needed
      - effect
      - name
      properties:
        n:
          type: integer
          description: Once packages are scored, this and `packages_needed` count a story as one package.
          minimum: 0
        sd:
          type: number
          format: double
          description: The standard deviation of the per-package values.
        smallest_detectable:
          type: number
          format: double
          description: The smallest true mean that this many packages can tell from zero.
        packages_needed:
          type: integer
          format: int64
          description: The packages needed to detect a true mean of `effect`.
          minimum: 0
        effect:
          type: number
          format: double
        name:
          type: string
        minus:
          type:
          - string
          - 'null'
          description: The other predictor of a gap.
    Disagreement:
      type: object
      required:
      - test_id
      - variants
      properties:
        test_id:
          type: string
        variants:
          type: array
          items:
            $ref: '#/components/schemas/Disputed'
          description: The best real CTR first.
    Disagreements:
      type: object
      required:
      - a
      - b
      - n
      - different_picks
      - a_right
      - b_right
      - packages
      properties:
        a:
          type: string
        b:
          type: string
        n:
          type: integer
          description: Packages that both scored.
          minimum: 0
        different_picks:
          type: integer
          description: Those in which their picks differ.
          minimum: 0
        a_right:
          type: integer
          description: Those in which `a` did better on `top1`.
          minimum: 0
        b_right:
          type: integer
          minimum: 0
        packages:
          type: array
          items:
            $ref: '#/components/schemas/Disagreement'
          description: Packages with different picks, the clearest real result first.
    Disputed:
      type: object
      required:
      - text
      - ctr
      - picked_by_a
      - picked_by_b
      properties:
        text:
          type: string
        ctr:
          type: number
          format: double
        picked_by_a:
          type: boolean
        picked_by_b:
          type: boolean
    DrawCurve:
      type: object
      required:
      - name
      - unit
      - enough
      - points
      properties:
        name:
          type: string
        unit:
          $ref: '#/components/schemas/DrawUnit'
        enough:
          type: integer
          description: The fewest from which on the loss in τ-b is at most 0.02, with 95% confidence.
          minimum: 0
        points:
          type: array
          items:
            $ref: '#/components/schemas/DrawPoint'
    DrawPoint:
      type: object
      required:
      - draws
      - top1
      - kendall_tau_b
      - tau_lost
      properties:
        draws:
          type: integer
          minimum: 0
        top1:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
        tau_lost:
          $ref: '#/components/schemas/Estimate'
          description: The τ-b of all draws minus that of these, paired.
    DrawUnit:
      type: string
      description: '`draws` for each persona, or `rotations` for a listwise predictor.'
      enum:
      - draws
      - rotations
    Dropped:
      type: object
      required:
      - packages_with_one_text
      - packages_without_outcomes
      - packages_too_small
      - variants_below_min_impressions
      properties:
        packages_with_one_text:
          type: integer
          minimum: 0
        packages_without_outcomes:
          type: integer
          minimum: 0
        packages_too_small:
          type: integer
          description: Packages in which fewer than two variants reach `min_impressions`.
          minimum: 0
        variants_below_min_impressions:
          type: integer
          minimum: 0
    DryRun:
      type: object
      required:
      - calls
      - reused_calls
      - input_tokens
      - output_tokens
      - packages
      - observations
      - max_cost_usd
      - within_caps
      - predictors
      - warnings
      - spec
      properties:
        calls:
          type: integer
          format: int64
        reused_calls:
          type: integer
          format: int64
          description: Calls that are not needed, since another job has their answers.
        input_tokens:
          type: integer
          format: int64
          description: Estimated from the length of the prompts.
          minimum: 0
        output_tokens:
          type: integer
          format: int64
          minimum: 0
        cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: Null if a model has no known price.
        worst_cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: If every reply used its whole token cap, as a thinking model's may.
        packages:
          type: integer
          minimum: 0
        observations:
          type: integer
          format: int64
          minimum: 0
        max_cost_usd:
          type: number
          format: double
        max_calls:
          type:
          - integer
          - 'null'
          format: int64
        within_caps:
          type: boolean
          description: Whether the expected calls and cost fit under the caps.
        predictors:
          type: array
          items:
            $ref: '#/components/schemas/PredictorEffort'
        warnings:
          type: array
          items:
            type: string
        spec:
          $ref: '#/components/schemas/JobSpec'
    Encoder:
      type: string
      description: |-
        What turns a text into a ranker's features: `english` is the quickest, `large` the most accurate
        in English, and `multilingual` is for other languages.
      enum:
      - english
      - large
      - multilingual
    EncoderState:
      type: string
      enum:
      - absent
      - downloading
      - downloaded
      - loaded
    EncoderStatus:
      type: object
      required:
      - name
      - state
      - bytes
      - downloaded_bytes
      properties:
        name:
          $ref: '#/components/schemas/Encoder'
        state:
          $ref: '#/components/schemas/EncoderState'
        bytes:
          type: integer
          format: int64
          description: The size of its files.
          minimum: 0
        downloaded_bytes:
          type: integer
          format: int64
          description: How much of them this machine has.
          minimum: 0
    EndedBy:
      type: string
      enum:
      - evidence
      - small_gain
      - stop
    Estimate:
      type: object
      description: A figure over packages. With no package to go on, the mean and the interval are null.
      required:
      - n
      properties:
        mean:
          type:
          - number
          - 'null'
          format: double
        ci95:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: The 95% percentile bootstrap interval.
        n:
          type: integer
          description: The number of packages behind the figure.
          minimum: 0
        stories:
          type:
          - integer
          - 'null'
          description: The stories that those packages form. Absent from results of release 0.1.
          minimum: 0
    Evidence:
      type: object
      description: How sure a real test is of its winner.
      required:
      - reliable
      - strict
      properties:
        p_one_sided:
          type:
          - number
          - 'null'
          format: double
          description: The top CTR against the runner-up, by a pooled two-proportion z test. Null without impressions.
        p_bonferroni:
          type:
          - number
          - 'null'
          format: double
          description: The largest two-sided p of the top CTR against another, times the number of pairs.
        reliable:
          type: boolean
        strict:
          type: boolean
    Experiment:
      type: object
      required:
      - id
      - decision
      - summary
      - variants
      - period
      - predictor
      - created_at
      properties:
        id:
          type: string
          format: uuid
        test_id:
          type:
          - string
          - 'null'
        decision:
          $ref: '#/components/schemas/Decision'
          description: It is valid however often it is read, and final once it is not `continue`.
        winner:
          type:
          - integer
          - 'null'
          description: The index of the variant to use. Null while the decision is `continue`.
          minimum: 0
        ended_by:
          oneOf:
          - $ref: '#/components/schemas/EndedBy'
          - type: 'null'
        summary:
          type: string
          description: The decision in plain words.
        impressions_needed:
          type:
          - integer
          - 'null'
          format: int64
          description: About how many more impressions, over all variants, it takes to end. Null once it has.
          minimum: 0
        variants:
          type: array
          items:
            $ref: '#/components/schemas/ExperimentVariant'
          description: In the order of the request.
        period:
          type: integer
          description: Counts from 0, and rises whenever the shares change.
          minimum: 0
        predictor:
          $ref: '#/components/schemas/Used'
        odds_rest_on:
          type:
          - string
          - 'null'
          description: What the frozen prediction's odds rest on.
        ranking_id:
          type:
          - string
          - 'null'
          format: uuid
        dataset_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The dataset that gets the result, and the package that it became there.
        package_id:
          type:
          - string
          - 'null'
          format: uuid
        created_at:
          type: string
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
    ExperimentRequest:
      type: object
      properties:
        variants:
          type:
          - array
          - 'null'
          items:
            type: string
            maxLength: 2000
            minLength: 1
            pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
          description: From 2 to 100 different texts. Leave it out to start from `ranking_id`.
          maxItems: 100
          minItems: 2
        ranking_id:
          type:
          - string
          - 'null'
          format: uuid
          description: A finished ranking, whose texts and prediction are taken.
        predictor:
          oneOf:
          - $ref: '#/components/schemas/PredictorSpec'
            description: Defaults to the built-in ranker.
          - type: 'null'
        validated_by:
          type:
          - string
          - 'null'
          description: As for a ranking.
          pattern: ^(upworthy|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})$
        assumed_ctr:
          type:
          - number
          - 'null'
          format: double
          description: Your usual rate, for `impressions_needed` before there are counts.
          maximum: 0.99
          minimum: 1.0e-6
        dataset_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Gets the result as a test. Defaults to the dataset of your own ranker, if that predicts.
        test_id:
          type:
          - string
          - 'null'
          description: Your own name for the test, by which it can be found. It is unique in its dataset.
          maxLength: 500
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
      additionalProperties: false
      examples:
      - variants:
        - Town Library Extends Its Hours
        - The Library Stayed Open All Night
    ExperimentVariant:
      type: object
      required:
      - index
      - text
      - share
      - win_probability
      - lift
      - impressions
      - clicks
      properties:
        index:
          type: integer
          minimum: 0
        text:
          type: string
        share:
          type: number
          format: double
          description: The part of new traffic that should see it.
        win_probability:
          type: number
          format: double
          description: From the prediction and the counts together. It sets the shares; it is no reason to stop.
        predicted_win_probability:
          type:
          - number
          - 'null'
          format: double
          description: By the frozen prediction alone. Null if that gave no odds, or the variant came later.
        lift:
          $ref: '#/components/schemas/Lift'
          description: Over the first variant, corrected for period.
        impressions:
          type: integer
          format: int64
          minimum: 0
        clicks:
          type: integer
          format: int64
          minimum: 0
    File:
      type: string
      format: binary
      description: A body that is a file.
    Finding:
      type: string
      description: What may be said of a predictor. The verdict judges the whole order, and this the pick too.
      enum:
      - works
      - orders_only
      - slight
      - not_shown
      - reversed
      - too_few_packages
    Flaw:
      type: string
      description: Why an observation has no score.
      enum:
      - empty
      - refused
      - cut_off
      - malformed
      - out_of_range
      - rejected
      - missing
      - seen_in_training
      - ranker_gone
      - too_long
    Form:
      type: object
      properties:
        file:
          $ref: '#/components/schemas/File'
        news:
          $ref: '#/components/schemas/File'
          description: For the corpus `mind`, with `behaviors`.
        behaviors:
          $ref: '#/components/schemas/File'
      additionalProperties: false
    Framing:
      type: string
      description: The model is the person, or is asked about the person.
      enum:
      - first_person
      - third_person
    Funnel:
      type: object
      description: How many packages are left after each step of screening.
      required:
      - eligible_packages
      - eligible_variants
      - reliable
      - strict
      properties:
        eligible_packages:
          type: integer
          description: Packages with two or more variants of at least `min_impressions`.
          minimum: 0
        eligible_variants:
          type: integer
          minimum: 0
        reliable:
          type: integer
          minimum: 0
        strict:
          type: integer
          minimum: 0
    Gap:
      type: object
      description: '`a` minus `b`, paired on the packages that both scored.'
      required:
      - top1
      - bottom1
      - lift
      - kendall_tau_b
      - spearman_rho
      - gamma
      - a
      - b
      - verdict
      properties:
        top1:
          $ref: '#/components/schemas/Estimate'
        bottom1:
          $ref: '#/components/schemas/Estimate'
        lift:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
        spearman_rho:
          $ref: '#/components/schemas/Estimate'
        gamma:
          $ref: '#/components/schemas/Estimate'
        a:
          type: string
        b:
          type: string
        verdict:
          $ref: '#/components/schemas/Verdict'
          description: Whether the gap in τ-b is meaningful, in either direction.
    Health:
      type: object
      required:
      - status
      properties:
        status:
          type: string
    HeldOut:
      type: object
      required:
      - top1
      - kendall_tau_b
      - verdict
      properties:
        top1:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
        verdict:
          $ref: '#/components/schemas/Verdict'
        random_top1:
          type:
          - number
          - 'null'
          format: double
          description: The expected `top1` of a random pick, on the packages that it scored.
    HistoryAudit:
      type: object
      description: A dataset's sends.
      required:
      - distinct_texts
      - sends_below_min_impressions
      - lists
      - sends_alone_on_their_list
      - largest_lists
      properties:
        first_date:
          type:
          - string
          - 'null'
          description: Such as `2026-03-05T11:00:00`. Null if the sends have no dates.
        last_date:
          type:
          - string
          - 'null'
        distinct_texts:
          type: integer
          minimum: 0
        sends_below_min_impressions:
          type: integer
          minimum: 0
        lists:
          type: integer
          description: Sends are compared within their list. Those that name none count as one list.
          minimum: 0
        sends_alone_on_their_list:
          type: integer
          description: Sends that are the only one on their list, and so have nothing to be compared with.
          minimum: 0
        largest_lists:
          type: array
          items:
            $ref: '#/components/schemas/ListSize'
          description: Up to ten of the named lists, the largest first.
    Job:
      type: object
      required:
      - id
      - kind
      - status
      - progress
      - calls
      - retries
      - input_tokens
      - output_tokens
      - cost_usd
      - unconfirmed_cost_usd
      - unconfirmed_calls
      - max_cost_usd
      - warnings
      - created_at
      - spec
      properties:
        id:
          type: string
          format: uuid
        name:
          type:
          - string
          - 'null'
        kind:
          $ref: '#/components/schemas/JobKind'
        status:
          $ref: '#/components/schemas/Status'
        reason:
          oneOf:
          - $ref: '#/components/schemas/Reason'
            description: Why it is paused or has failed; or, while it is queued or running, what it is waiting for.
          - type: 'null'
        progress:
          $ref: '#/components/schemas/Progress'
        calls:
          type: integer
          format: int64
          description: Requests sent to models, retries included.
        retries:
          type: integer
          format: int64
        input_tokens:
          type: integer
          format: int64
        output_tokens:
          type: integer
          format: int64
        cost_usd:
          type: number
          format: double
          description: From the tokens that replies reported. Models with no known price add nothing.
        unconfirmed_cost_usd:
          type: number
          format: double
          description: The most that lost replies and dead workers may have cost besides. It counts against the cap.
        unconfirmed_calls:
          type: integer
          format: int64
          description: The most calls that dead workers may have made besides.
        max_cost_usd:
          type: number
          format: double
        max_calls:
          type:
          - integer
          - 'null'
          format: int64
        seconds_left:
          type:
          - number
          - 'null'
          format: double
        calls_to_finish:
          type:
          - integer
          - 'null'
          format: int64
          description: About how many more calls it takes, without retries or reuse. Null once it is over.
        cost_to_finish_usd:
          type:
          - number
          - 'null'
          format: double
          description: What those would cost, at the mean cost so far. Null where that is not known.
        warnings:
          type: array
          items:
            type: string
          description: Settings that could not be applied, unknown prices, retiring models, and model versions that changed.
        created_at:
          type: string
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
        spec:
          $ref: '#/components/schemas/JobSpec'
    JobKind:
      type: string
      enum:
      - evaluation
      - ranking
      - training
    JobRequest:
      type: object
      required:
      - dataset_id
      properties:
        dataset_id:
          type: string
          format: uuid
        name:
          type:
          - string
          - 'null'
          description: To tell it from other jobs, in lists and in its report.
        predictors:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/PredictorSpec'
          description: Defaults to the built-in ranker.
          maxItems: 16
          minItems: 1
        history:
          type:
          - boolean
          - 'null'
          description: |-
            Score the dataset's sends against their neighbours, in place of its tests. That is the
            default where it has sends and no eligible test.
        screen:
          oneOf:
          - $ref: '#/components/schemas/Screen'
            description: Which packages are scored. Defaults to `reliable`, and for a history to `all`.
          - type: 'null'
        max_cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: Defaults to 5.
          maximum: 1000000
          minimum: 0
        max_calls:
          type:
          - integer
          - 'null'
          format: int64
          description: Needed if a model has no known price, since `max_cost_usd` cannot bound that.
          maximum: 1000000000000
          minimum: 0
        sample:
          type:
          - integer
          - 'null'
          description: Score only this many packages, chosen at random.
          maximum: 1000000
          minimum: 1
        seed:
          type:
          - integer
          - 'null'
          format: int32
          description: Decides the order of the packages, and so the sample. Defaults to 42.
          minimum: 0
        reuse:
          type:
          - boolean
          - 'null'
          description: Set it to false to pay again for answers that other jobs already have.
        threshold:
          type:
          - number
          - 'null'
          format: double
          description: The τ-b from which an effect is meaningful. Defaults to 0.10.
          maximum: 1
          minimum: 0.01
        resamples:
          type:
          - integer
          - 'null'
          description: Bootstrap resamples. Defaults to 10,000.
          maximum: 100000
          minimum: 100
        dry_run:
          type:
          - boolean
          - 'null'
          description: Answer with the calls, tokens and cost, and start nothing.
      additionalProperties: false
    JobSpec:
      type: object
      required:
      - screen
      - threshold
      - resamples
      - predictors
      - seed
      - planned_packages
      - packages_hash
      - reuse
      - copycast
      properties:
        screen:
          $ref: '#/components/schemas/Screen'
          description: Which packages are scored.
        threshold:
          type: number
          format: double
          description: The τ-b from which an effect is meaningful.
        resamples:
          type: integer
          minimum: 0
        resampling:
          $ref: '#/components/schemas/Resampling'
        history:
          type: boolean
          description: The packages are groups of neighbouring sends, and no A/B tests.
        free_predictors_score_all:
          type: boolean
          description: Predictors that ask no model also score the eligible packages that fail the screen.
        dataset:
          oneOf:
          - $ref: '#/components/schemas/Source'
            description: Null for a ranking.
          - type: 'null'
        predictors:
          type: array
          items:
            $ref: '#/components/schemas/Predictor'
        seed:
          type: integer
          format: int64
          description: Decides the order in which packages are worked, and so the sample.
          minimum: 0
        planned_packages:
          type: integer
          description: How many packages are scored.
          minimum: 0
        packages_hash:
          type: string
          description: The content hash of the job's own copy of the packages.
        reuse:
          type: boolean
          description: Whether answers from other jobs may be taken.
        copycast:
          type: string
          description: The version of copycast that made the job.
    JudgedOn:
      type: string
      enum:
      - tests
      - later_sends
    LengthPredictor:
      type: object
      required:
      - kind
      - name
      properties:
        kind:
          type: string
          enum:
          - length
        name:
          type: string
    LengthSpec:
      type: object
      required:
      - kind
      properties:
        kind:
          type: string
          description: '"length": A control: the longer text wins.'
          enum:
          - length
        name:
          type:
          - string
          - 'null'
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
      additionalProperties: false
    Lift:
      type: object
      description: 'The relative difference in true CTR: 0.1 is 10% more clicks.'
      required:
      - mean
      - ci95
      properties:
        mean:
          type: number
          format: double
          description: At the expected gap in log odds, so it is 0 between equals.
        ci95:
          type: array
          items:
            type: number
            format: double
    ListSize:
      type: object
      required:
      - name
      - sends
      properties:
        name:
          type: string
        sends:
          type: integer
          minimum: 0
    ListwisePredictor:
      type: object
      required:
      - model
      - draws
      - temperature
      - seed
      - prompt
      - template
      - audience
      - listwise
      - kind
      - name
      properties:
        model:
          $ref: '#/components/schemas/Model'
        draws:
          type: integer
          minimum: 0
        temperature:
          type: number
          format: double
        seed:
          type: integer
          format: int32
          description: As the request gave it.
        first_seed:
          type:
          - integer
          - 'null'
          format: int32
          description: Draw d is sent this plus d. If it is absent, it is `seed`.
        prompt:
          type: string
          description: The framing, the wording, `listwise` or `custom`.
        template:
          type: string
        audience:
          type: string
        panel:
          oneOf:
          - $ref: '#/components/schemas/Panel'
          - type: 'null'
        listwise:
          type: boolean
          description: Each call shows a whole package.
        kind:
          type: string
          enum:
          - listwise
        name:
          type: string
    LiveTest:
      type: object
      required:
      - variants
      - impressions_per_variant
      - assumed_ctr
      properties:
        variants:
          type: array
          items:
            type: integer
            minimum: 0
          description: The indexes of the fewest variants that hold the true winner nine times in ten.
        impressions_per_variant:
          type: integer
          format: int64
          description: Enough to find a gap of the size expected between the first two, at α 0.05 and power 0.8.
          minimum: 0
        clicks_per_variant:
          type:
          - integer
          - 'null'
          format: int64
          description: The same as clicks, which hardly depends on the CTR.
          minimum: 0
        assumed_ctr:
          type: number
          format: double
        ctr_source:
          oneOf:
          - $ref: '#/components/schemas/CtrSource'
          - type: 'null'
    LowerThreshold:
      type: object
      required:
      - eligible_packages
      - eligible_variants
      - reliable
      - strict
      - min_impressions
      properties:
        eligible_packages:
          type: integer
          description: Packages with two or more variants of at least `min_impressions`.
          minimum: 0
        eligible_variants:
          type: integer
          minimum: 0
        reliable:
          type: integer
          minimum: 0
        strict:
          type: integer
          minimum: 0
        min_impressions:
          type: integer
          format: int64
          minimum: 0
    MainMetrics:
      type: object
      description: The two metrics that findings rest on.
      required:
      - top1
      - kendall_tau_b
      properties:
        top1:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
    Mapping:
      type: object
      description: The file's columns, by what they were used for.
      required:
      - package
      - text
      - scores
      - all
      properties:
        package:
          type: array
          items:
            type: string
          description: The test or campaign. Two columns when ad groups are told apart by their campaign.
        text:
          type: string
          description: Several are joined with ` + `.
        impressions:
          type:
          - string
          - 'null'
          description: Null when the outcome is a rate alone or a plain number.
        clicks:
          type:
          - string
          - 'null'
        rate:
          type:
          - string
          - 'null'
          description: Beside impressions, clicks were worked out from this rate, and are only as exact as it is.
        amount:
          type:
          - string
          - 'null'
          description: A plain number.
        date:
          type:
          - string
          - 'null'
        list:
          type:
          - string
          - 'null'
        image:
          type:
          - string
          - 'null'
        scores:
          type: array
          items:
            type: string
          description: Numeric columns, offered to the `column` predictor.
        all:
          type: array
          items:
            type: string
    Measure:
      type: object
      description: What a dataset's results are.
      required:
      - form
      - name
      properties:
        form:
          $ref: '#/components/schemas/OutcomeForm'
        name:
          type: string
          description: A plain plural, such as `opens`, `clicks` or `reactions`.
    Metrics:
      type: object
      required:
      - screen
      - aggregation
      - threshold
      - partial
      - packages
      - predictors
      - gaps
      properties:
        screen:
          $ref: '#/components/schemas/Screen'
        history:
          type: boolean
          description: The packages are groups of neighbouring sends. They differ in subject too, so this is no A/B result.
        aggregation:
          $ref: '#/components/schemas/Aggregation'
        threshold:
          type: number
          format: double
        partial:
          type: boolean
          description: The job has not finished every package; the figures rest on a random sample of them.
        packages:
          type: integer
          description: Finished packages that pass the screen.
          minimum: 0
        random_top1:
          type:
          - number
          - 'null'
          format: double
          description: The expected `top1` of a random pick, on all of them. Each predictor has its own too.
        predictors:
          type: array
          items:
            $ref: '#/components/schemas/Validity'
        gaps:
          type: array
          items:
            $ref: '#/components/schemas/Gap'
    Model:
      type: object
      description: A job freezes this, so it is the record of what was sent.
      required:
      - provider
      - name
      - endpoint
      - temperature
      - seed
      - schema
      - token_cap_name
      - max_output_tokens
      - extra
      properties:
        provider:
          type: string
        name:
          type: string
        endpoint:
          type: string
          description: A digest of the provider's protocol and URL.
        price:
          oneOf:
          - $ref: '#/components/schemas/Price'
          - type: 'null'
        earlier_prices:
          type: array
          items:
            $ref: '#/components/schemas/Price'
          description: What a job's calls were charged before it was resumed at another price.
        temperature:
          type: boolean
          description: Whether a temperature is sent.
        seed:
          type: boolean
          description: Whether a seed is sent.
        schema:
          type: boolean
          description: Whether the reply's JSON schema is sent.
        token_cap_name:
          type: string
        max_output_tokens:
          type: integer
          format: int32
          minimum: 0
        extra:
          type: object
          description: Merged into every request.
        max_temperature:
          type: number
          format: double
        retires_on:
          type:
          - string
          - 'null'
          format: date
          description: The day on which its vendor shuts it down, if one is known.
        successor:
          type:
          - string
          - 'null'
          description: The model that its vendor names to replace it.
    ModelSpec:
      type: object
      required:
      - kind
      - model
      properties:
        kind:
          type: string
          description: |-
            "panel": A model answers as each persona of a panel.
            "baseline": A model answers for one typical reader.
            "listwise": A model sees all of a package's variants in one call, in rotating order.
          enum:
          - panel
          - baseline
          - listwise
        name:
          type:
          - string
          - 'null'
          description: Defaults to the predictor's kind.
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
        model:
          type: string
          description: As `provider/model`.
        draws:
          type:
          - integer
          - 'null'
          description: |-
            By default 3 for each persona of a panel, 30 for a baseline, and 6 for listwise, where they
            are rounded up to whole rotations.
          maximum: 100
          minimum: 1
        temperature:
          type:
          - number
          - 'null'
          format: double
          description: Defaults to 0.8.
          maximum: 2
          minimum: 0
        seed:
          type:
          - integer
          - 'null'
          format: int64
          description: Two values share no draw. Defaults to 42.
          maximum: 2000000000
          minimum: 0
        panel:
          type:
          - string
          - 'null'
          description: 'Panel only: `name` for its latest version, or `name@version`. Defaults to `upworthy-2014`.'
        framing:
          oneOf:
          - $ref: '#/components/schemas/Framing'
            description: Panel only.
          - type: 'null'
        wording:
          oneOf:
          - $ref: '#/components/schemas/Wording'
            description: Baseline only.
          - type: 'null'
        audience:
          type:
          - string
          - 'null'
          description: 'Who reads the texts, as a plural: "subscribers to a gardening newsletter".'
          maxLength: 2000
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
        template:
          type:
          - string
          - 'null'
          description: |-
            Your own prompt, with `{{headline}}` (`{{headlines}}` for listwise), `{{audience}}` and
            `{{persona.ATTRIBUTE}}`. It must ask for JSON with `click_intent` (`click_intents`).
          maxLength: 8000
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
      additionalProperties: false
    MoreData:
      type: object
      description: Whether more results would still make it better.
      required:
      - curve
      - gain_from_doubling
      - helps
      properties:
        curve:
          type: array
          items:
            $ref: '#/components/schemas/CurvePoint'
          description: Out of fold, with half, three quarters and all of what a head is fitted on.
        gain_from_doubling:
          $ref: '#/components/schemas/Estimate'
          description: The τ-b that the second half added, paired.
        helps:
          type: boolean
          description: That gain is more than noise.
    NamedObservation:
      type: object
      description: An observation, with names for its indexes.
      required:
      - package
      - predictor
      - variant
      - persona
      - draw
      - attempt
      - input_tokens
      - output_tokens
      - cost_nanos
      - latency_ms
      - reused
      - test_id
      - text
      - predictor_name
      properties:
        package:
          type: integer
          format: int32
          description: The package's place in the job's order.
        predictor:
          type: integer
          format: int32
          description: An index into the job's predictors.
        variant:
          type: integer
          format: int32
        persona:
          type: integer
          format: int32
          description: An index into the panel; 0 for other predictors.
        draw:
          type: integer
          format: int32
        attempt:
          type: integer
          format: int32
        score:
          type:
          - number
          - 'null'
          format: double
        flaw:
          oneOf:
          - $ref: '#/components/schemas/Flaw'
          - type: 'null'
        model:
          type:
          - string
          - 'null'
        model_version:
          type:
          - string
          - 'null'
          description: The version that the reply named.
        seed:
          type:
          - integer
          - 'null'
          format: int32
          description: Null if none was sent.
        temperature:
          type:
          - number
          - 'null'
          format: double
          description: Null if none was sent.
        reply:
          type:
          - string
          - 'null'
          description: The model's own words; or, if it had none, `raw_reply`.
        raw_reply:
          type:
          - string
          - 'null'
          description: 'For an unusable reply: its body, up to 8,000 bytes.'
        input_tokens:
          type: integer
          format: int32
        output_tokens:
          type: integer
          format: int32
        cost_nanos:
          type: integer
          format: int64
          description: In billionths of a dollar.
        latency_ms:
          type: integer
          format: int32
        reused:
          type: boolean
          description: Taken from another job, at no cost.
        test_id:
          type: string
        text:
          type: string
        predictor_name:
          type: string
        persona_id:
          type:
          - string
          - 'null'
    NewCounts:
      type: object
      required:
      - index
      - impressions
      - clicks
      properties:
        index:
          type: integer
          minimum: 0
        impressions:
          type: integer
          format: int64
          maximum: 1000000000000
          minimum: 0
        clicks:
          type: integer
          format: int64
          description: They may belong to impressions that were posted earlier.
          maximum: 1000000000000
          minimum: 0
      additionalProperties: false
    NewVariantsRequest:
      type: object
      required:
      - variants
      properties:
        variants:
          type: array
          items:
            type: string
            maxLength: 2000
            minLength: 1
            pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
          description: They get the next indexes, and no prediction.
          maxItems: 98
          minItems: 1
      additionalProperties: false
      examples:
      - variants:
        - Who Visits A Library At 3 A.M.?
    NoiseCeiling:
      type: object
      required:
      - true_logit_sd
      - screens
      properties:
        true_logit_sd:
          type: number
          format: double
          description: The standard deviation of true logit CTR within a test.
        screens:
          type: array
          items:
            $ref: '#/components/schemas/ScreenCeiling'
    OddsBasis:
      type: object
      required:
      - slope
      - residual_sd
      - source
      - summary
      properties:
        slope:
          type: number
          format: double
          description: The slope's expected value.
        slope_sd:
          type: number
          format: double
          description: How unsure the slope is.
        residual_sd:
          type: number
          format: double
          description: The SD of the noise.
        base_logit:
          type:
          - number
          - 'null'
          format: double
          description: A typical variant's logit CTR; null where the audience's rate is not known.
        source:
          $ref: '#/components/schemas/OddsSource'
        summary:
          type: string
          description: The same in plain words.
    OddsBin:
      type: object
      required:
      - predicted
      - observed
      - variants
      properties:
        predicted:
          type: number
          format: double
        observed:
          type: number
          format: double
        variants:
          type: integer
          minimum: 0
    OddsCheck:
      type: object
      description: How well odds held.
      required:
      - n
      - error
      - log_loss
      - even_log_loss
      - bins
      properties:
        n:
          type: integer
          description: The tests behind the figures.
          minimum: 0
        error:
          type: number
          format: double
          description: The mean gap between predicted and observed chances, over the bins.
        log_loss:
          type: number
          format: double
          description: The mean of −ln of the chance that the winner was given. Lower is better.
        even_log_loss:
          type: number
          format: double
          description: The same for even odds.
        bins:
          type: array
          items:
            $ref: '#/components/schemas/OddsBin'
          description: Up to ten bins with equally many variants, from the least likely to the most.
    OddsSource:
      type: string
      enum:
      - other_audiences
      - upworthy
      - training
      - job
      - history
      - counts_alone
    OutcomeForm:
      type: string
      description: |-
        `counts` are responses over impressions, a `rate` has no impressions, and an `amount` is a plain
        number.
      enum:
      - counts
      - rate
      - amount
    OutcomesRequest:
      type: object
      required:
      - variants
      properties:
        variants:
          type: array
          items:
            $ref: '#/components/schemas/VariantInput'
          description: Each replaces the counts of the variant with that text.
          maxItems: 100
          minItems: 1
      additionalProperties: false
      examples:
      - variants:
        - clicks: 140
          impressions: 5000
          text: Sow now
        - clicks: 205
          impressions: 5000
          text: 3 seeds to sow now
    Overlap:
      type: object
      required:
      - shared_stories
      - left_out
      properties:
        shared_stories:
          type: integer
          description: Packages whose story the ranker was trained on. Only heads that never saw it score them.
          minimum: 0
        left_out:
          type: integer
          description: Those of them that every head saw, and that a job leaves out.
          minimum: 0
    Package:
      type: object
      required:
      - id
      - dataset_id
      - test_id
      - variants
      - faulty_window
      properties:
        id:
          type: string
          format: uuid
        dataset_id:
          type: string
          format: uuid
        test_id:
          type: string
        variants:
          type: array
          items:
            $ref: '#/components/schemas/PackageVariant'
        evidence:
          oneOf:
          - $ref: '#/components/schemas/Evidence'
            description: Null unless the package is eligible.
          - type: 'null'
        faulty_window:
          type: boolean
    PackageRequest:
      type: object
      required:
      - variants
      properties:
        dataset_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Without it, the package starts a new dataset.
        test_id:
          type:
          - string
          - 'null'
          description: Your own name for the test, unique in its dataset.
          maxLength: 500
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
        min_impressions:
          type:
          - integer
          - 'null'
          format: int64
          description: For a new dataset; defaults to 3,000.
          maximum: 1000000000000
          minimum: 0
        variants:
          type: array
          items:
            $ref: '#/components/schemas/VariantInput'
          maxItems: 100
          minItems: 2
      additionalProperties: false
      examples:
      - variants:
        - Sow now
        - 3 seeds to sow now
    PackageVariant:
      type: object
      required:
      - text
      - columns
      properties:
        impressions:
          type:
          - integer
          - 'null'
          format: int64
          description: Null until the result is in, and in a dataset that has no impressions.
          minimum: 0
        clicks:
          type:
          - integer
          - 'null'
          format: int64
          minimum: 0
        value:
          type:
          - number
          - 'null'
          format: double
          description: The rate or the plain number, in a dataset that has no impressions.
        text:
          type: string
        columns:
          type: object
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
    Page_Dataset:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/Dataset'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_DatasetSend:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/DatasetSend'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_EncoderStatus:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/EncoderStatus'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_Experiment:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/Experiment'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_Job:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_Model:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/Model'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_NamedObservation:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/NamedObservation'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_Package:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/Package'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_Ranker:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/Ranker'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_Ranking:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/Ranking'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_ResultRow:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/ResultRow'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_StoredPanel:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/StoredPanel'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Page_TrackRecord:
      type: object
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/TrackRecord'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page; null on the last.
    Panel:
      type: object
      description: One version of a panel. It never changes.
      required:
      - name
      - version
      - personas
      properties:
        name:
          type: string
        version:
          type: integer
          format: int32
        personas:
          type: array
          items:
            $ref: '#/components/schemas/Persona'
    PanelPredictor:
      type: object
      required:
      - model
      - draws
      - temperature
      - seed
      - prompt
      - template
      - audience
      - listwise
      - kind
      - name
      properties:
        model:
          $ref: '#/components/schemas/Model'
        draws:
          type: integer
          minimum: 0
        temperature:
          type: number
          format: double
        seed:
          type: integer
          format: int32
          description: As the request gave it.
        first_seed:
          type:
          - integer
          - 'null'
          format: int32
          description: Draw d is sent this plus d. If it is absent, it is `seed`.
        prompt:
          type: string
          description: The framing, the wording, `listwise` or `custom`.
        template:
          type: string
        audience:
          type: string
        panel:
          oneOf:
          - $ref: '#/components/schemas/Panel'
          - type: 'null'
        listwise:
          type: boolean
          description: Each call shows a whole package.
        kind:
          type: string
          enum:
          - panel
        name:
          type: string
    PanelRequest:
      type: object
      required:
      - personas
      properties:
        name:
          type:
          - string
          - 'null'
          description: A name in use gets its next version. Defaults to `custom`.
          pattern: ^[A-Za-z0-9_-]{1,64}$
        personas:
          type: array
          items:
            $ref: '#/components/schemas/Persona'
          maxItems: 100
          minItems: 1
      additionalProperties:
        description: Fields whose names start with an underscore are notes, and are ignored.
      propertyNames:
        type: string
        pattern: ^(name$|personas$|_)
      examples:
      - name: gardeners
        personas:
        - age_group: 30-49
          description: Has a first allotment, and little time.
          gender: female
          id: beginner
          news_engagement: incidental
          platform: Email
    Pattern:
      type: object
      required:
      - kind
      - summary
      - effect
      - ci95
      - texts
      - examples
      properties:
        kind:
          $ref: '#/components/schemas/TraitKind'
        phrase:
          type:
          - string
          - 'null'
          description: For the kind `phrase`.
        summary:
          type: string
        effect:
          type: number
          format: double
          description: 'Over texts without it, at a typical rate: 0.1 is 10% more.'
        ci95:
          type: array
          items:
            type: number
            format: double
          description: Widened for everything that was looked at, so that all intervals hold together 95% of the time.
        texts:
          type: integer
          description: The texts that have it.
          minimum: 0
        examples:
          type: array
          items:
            type: string
          description: Two of them whose results are typical of the effect.
    Patterns:
      type: object
      required:
      - summary
      - patterns
      - looked_at
      - tests
      - sends
      properties:
        summary:
          type: string
          description: The finding in plain words.
        patterns:
          type: array
          items:
            $ref: '#/components/schemas/Pattern'
          description: Those that stand out, the clearest first.
        looked_at:
          type: integer
          description: How many traits, words and phrases were looked at.
          minimum: 0
        tests:
          type: integer
          minimum: 0
        sends:
          type: integer
          minimum: 0
    Persona:
      type: object
      description: |-
        The built-in prompts use `age_group`, `gender`, `platform`, `news_engagement` and
        `description`. Any other attribute is for a custom template.
      required:
      - id
      properties:
        id:
          type: string
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
      additionalProperties: {}
      propertyNames:
        type: string
        maxLength: 200
        minLength: 1
        pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
      maxProperties: 51
      minProperties: 2
    PersonaEffect:
      type: object
      required:
      - panel
      - baseline
      - with_personas
      - without_personas
      - gain
      - finding
      properties:
        panel:
          type: string
        baseline:
          type: string
          description: A baseline that asks the same model; if possible, about the same audience.
        with_personas:
          $ref: '#/components/schemas/MainMetrics'
          description: The panel, on the packages that both scored.
        without_personas:
          $ref: '#/components/schemas/MainMetrics'
          description: The baseline, on the same.
        gain:
          $ref: '#/components/schemas/MainMetrics'
          description: The panel minus the baseline, paired.
        finding:
          $ref: '#/components/schemas/PersonaFinding'
    PersonaFinding:
      type: string
      description: It follows the interval of the gain in τ-b.
      enum:
      - helped
      - hurt
      - not_shown
      - too_few_packages
    PersonaScore:
      type: object
      required:
      - persona
      properties:
        persona:
          type: string
        score:
          type:
          - number
          - 'null'
          format: double
          description: The mean of its draws; null if none was usable.
    Power:
      type: object
      required:
      - n
      - sd
      - smallest_detectable
      - packages_needed
      - effect
      properties:
        n:
          type: integer
          description: Once packages are scored, this and `packages_needed` count a story as one package.
          minimum: 0
        sd:
          type: number
          format: double
          description: The standard deviation of the per-package values.
        smallest_detectable:
          type: number
          format: double
          description: The smallest true mean that this many packages can tell from zero.
        packages_needed:
          type: integer
          format: int64
          description: The packages needed to detect a true mean of `effect`.
          minimum: 0
        effect:
          type: number
          format: double
    Predictor:
      oneOf:
      - $ref: '#/components/schemas/RankerPredictor'
      - $ref: '#/components/schemas/PanelPredictor'
      - $ref: '#/components/schemas/BaselinePredictor'
      - $ref: '#/components/schemas/ListwisePredictor'
      - $ref: '#/components/schemas/ColumnPredictor'
      - $ref: '#/components/schemas/LengthPredictor'
      description: A predictor with every default filled in, as a job freezes it.
      discriminator:
        propertyName: kind
        mapping:
          baseline: '#/components/schemas/BaselinePredictor'
          column: '#/components/schemas/ColumnPredictor'
          length: '#/components/schemas/LengthPredictor'
          listwise: '#/components/schemas/ListwisePredictor'
          panel: '#/components/schemas/PanelPredictor'
          ranker: '#/components/schemas/RankerPredictor'
    PredictorEffort:
      type: object
      required:
      - calls
      - reused_calls
      - input_tokens
      - output_tokens
      - name
      - seen_in_training
      properties:
        calls:
          type: integer
          format: int64
        reused_calls:
          type: integer
          format: int64
          description: Calls that are not needed, since another job has their answers.
        input_tokens:
          type: integer
          format: int64
          description: Estimated from the length of the prompts.
          minimum: 0
        output_tokens:
          type: integer
          format: int64
          minimum: 0
        cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: Null if a model has no known price.
        worst_cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: If every reply used its whole token cap, as a thinking model's may.
        name:
          type: string
        seen_in_training:
          type: integer
          description: Packages that a ranker will leave out, because all of its heads saw their story.
          minimum: 0
    PredictorKind:
      type: string
      enum:
      - ranker
      - panel
      - baseline
      - listwise
      - column
      - length
    PredictorSpec:
      oneOf:
      - $ref: '#/components/schemas/RankerSpec'
      - $ref: '#/components/schemas/ModelSpec'
      - $ref: '#/components/schemas/ColumnSpec'
      - $ref: '#/components/schemas/LengthSpec'
      discriminator:
        propertyName: kind
        mapping:
          baseline: '#/components/schemas/ModelSpec'
          column: '#/components/schemas/ColumnSpec'
          length: '#/components/schemas/LengthSpec'
          listwise: '#/components/schemas/ModelSpec'
          panel: '#/components/schemas/ModelSpec'
          ranker: '#/components/schemas/RankerSpec'
    PreviewRow:
      type: object
      description: One of a file's rows, as it was read.
      required:
      - row
      - text
      properties:
        impressions:
          type:
          - integer
          - 'null'
          format: int64
          description: Null until the result is in, and in a dataset that has no impressions.
          minimum: 0
        clicks:
          type:
          - integer
          - 'null'
          format: int64
          minimum: 0
        value:
          type:
          - number
          - 'null'
          format: double
          description: The rate or the plain number, in a dataset that has no impressions.
        row:
          type: integer
          description: As a spreadsheet numbers it.
          minimum: 0
        test_id:
          type:
          - string
          - 'null'
          description: Null for a send.
        text:
          type: string
        date:
          type:
          - string
          - 'null'
        list:
          type:
          - string
          - 'null'
    Price:
      type: object
      required:
      - input_usd_per_million
      - output_usd_per_million
      properties:
        input_usd_per_million:
          type: number
          format: double
        output_usd_per_million:
          type: number
          format: double
    Problem:
      type: object
      required:
      - type
      - title
      - status
      - code
      - detail
      - message
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
          format: int32
          minimum: 0
        code:
          $ref: '#/components/schemas/ProblemCode'
        detail:
          type: string
          description: The place, the cause and the fix, in the API's own names.
        message:
          type: string
          description: |-
            The same without the name of any field, for a client that has its own labels. Where there is
            a `field`, it reads on from that field's label.
        field:
          type:
          - string
          - 'null'
          description: The field or option at fault.
        row:
          type:
          - integer
          - 'null'
          format: int32
          description: The row of an uploaded file, as a spreadsheet numbers it.
          minimum: 0
        choices:
          type: array
          items:
            type: string
          description: What `field` could be set to.
        questions:
          type: array
          items:
            $ref: '#/components/schemas/Question'
          description: All that an uploaded file leaves open. `field`, `row` and `choices` are those of the first.
    ProblemCode:
      type: string
      description: What went wrong. A code keeps its meaning in later releases, which may add more.
      enum:
      - invalid
      - blank
      - too_long
      - out_of_range
      - unpriced_model
      - no_eligible_tests
      - malformed
      - file_unreadable
      - file_row
      - file_questions
      - too_large
      - not_found
      - method_not_allowed
      - conflict
      - unauthorized
      - forbidden
      - rate_limited
      - timed_out
      - busy
      - unavailable
      - disk_full
      - download_failed
      - model_failed
      - internal
    Progress:
      type: object
      description: 'Counts planned observations: one for each variant, persona and draw.'
      required:
      - done
      - failed
      - total
      - reused
      properties:
        done:
          type: integer
          format: int64
        failed:
          type: integer
          format: int64
        total:
          type: integer
          format: int64
        reused:
          type: integer
          format: int64
          description: Those of `done` that were taken from other jobs.
    Question:
      type: object
      description: Something that a file leaves open, and the option that settles it.
      required:
      - field
      - problem
      - choices
      - likely
      - alternatives
      properties:
        field:
          $ref: '#/components/schemas/UploadOption'
        problem:
          type: string
          description: What is unclear or wrong, without the name of any option.
        row:
          type:
          - integer
          - 'null'
          description: Set when one row is at fault. Correcting that row may be the better answer.
          minimum: 0
        choices:
          type: array
          items:
            type: string
          description: What `field` could be set to.
        likely:
          type: array
          items:
            type: string
          description: Those of the choices that make most sense.
        alternatives:
          type: array
          items:
            $ref: '#/components/schemas/UploadOption'
          description: Options that would settle it too.
    Ranked:
      type: object
      required:
      - index
      - text
      - rank
      - score
      - unfamiliar
      properties:
        index:
          type: integer
          description: The position in the request.
          minimum: 0
        text:
          type: string
        copy_of:
          type:
          - integer
          - 'null'
          description: The index of an earlier variant with the same text. That one has the odds, and this one 0.
          minimum: 0
        counts:
          oneOf:
          - $ref: '#/components/schemas/Counts'
            description: Its live counts, as they were sent.
          - type: 'null'
        rank:
          type: integer
          description: From 1. Tied variants share a rank.
          minimum: 0
        score:
          type: number
          format: double
          description: The predictor's own score, without live counts.
        win_probability:
          type:
          - number
          - 'null'
          format: double
          description: The chance that this variant truly has the best CTR. Null without calibration.
        lift:
          oneOf:
          - $ref: '#/components/schemas/Lift'
            description: Over the first variant of the request.
          - type: 'null'
        unfamiliar:
          type: boolean
          description: The text is far from anything the ranker was trained on, so its score counts for little.
        personas:
          type: array
          items:
            $ref: '#/components/schemas/PersonaScore'
          description: For a panel.
        words:
          type: array
          items:
            $ref: '#/components/schemas/Word'
          description: With `explain`.
    Ranker:
      type: object
      required:
      - id
      - name
      - version
      - encoder
      - dataset_id
      - status
      - created_at
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
        version:
          type: integer
          format: int32
          description: Counts from 1 for each name. A predictor's `ranker` takes `name@version`.
        encoder:
          $ref: '#/components/schemas/Encoder'
        dataset_id:
          type: string
          format: uuid
        job_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The job that trains it; null once that job has been deleted.
        status:
          $ref: '#/components/schemas/Status'
          description: That of its training. It can be used once this is `succeeded`.
        validity:
          oneOf:
          - $ref: '#/components/schemas/Assessment'
          - type: 'null'
        created_at:
          type: string
          format: date-time
    RankerPredictor:
      type: object
      required:
      - ranker_hash
      - kind
      - name
      properties:
        ranker_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Null for the built-in ranker.
        ranker_hash:
          type: string
          description: The SHA-256 of the ranker's file.
        encoder:
          $ref: '#/components/schemas/Encoder'
        ranker_name:
          type:
          - string
          - 'null'
          description: The name of a ranker of your own.
        ranker_version:
          type:
          - integer
          - 'null'
          format: int32
        odds:
          oneOf:
          - $ref: '#/components/schemas/Calibration'
            description: The odds that it gives without `validated_by`. Null in jobs of release 0.1.
          - type: 'null'
        misses_near_copies:
          type: boolean
          description: Release 0.1 trained it, so it cannot recognise near-copies of its training texts.
        kind:
          type: string
          enum:
          - ranker
        name:
          type: string
    RankerRequest:
      type: object
      required:
      - dataset_id
      properties:
        dataset_id:
          type: string
          format: uuid
        name:
          type:
          - string
          - 'null'
          description: Defaults to the dataset's name. A name in use gets its next version.
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
        encoder:
          oneOf:
          - $ref: '#/components/schemas/Encoder'
            description: Defaults to `english` for English texts, and to `multilingual` for others.
          - type: 'null'
      additionalProperties: false
    RankerSpec:
      type: object
      required:
      - kind
      properties:
        kind:
          type: string
          description: '"ranker": The built-in trained ranker, or one trained on your own tests.'
          enum:
          - ranker
        name:
          type:
          - string
          - 'null'
          maxLength: 200
          minLength: 1
          pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
        ranker_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Leave out this and `ranker` for the built-in ranker.
        ranker:
          type:
          - string
          - 'null'
          description: The newest ranker trained under this name, or `name@version`.
        encoder:
          oneOf:
          - $ref: '#/components/schemas/Encoder'
            description: Which built-in ranker; `english` by default. A trained ranker has its own.
          - type: 'null'
      additionalProperties: false
    Ranking:
      type: object
      required:
      - id
      - status
      - predictor
      - variants
      - warnings
      - cost_usd
      - created_at
      properties:
        id:
          type: string
          format: uuid
        status:
          $ref: '#/components/schemas/Status'
          description: Always `succeeded`, unless the ranking waits for a model.
        predictor:
          $ref: '#/components/schemas/Used'
        variants:
          type: array
          items:
            $ref: '#/components/schemas/Ranked'
          description: Best first. Empty until the ranking has succeeded.
        asked:
          type: array
          items:
            $ref: '#/components/schemas/CountedText'
          description: The request's variants, for as long as `variants` is empty.
        verdict:
          oneOf:
          - $ref: '#/components/schemas/RankingVerdict'
            description: Null for a predictor without calibration.
          - type: 'null'
        odds_basis:
          oneOf:
          - $ref: '#/components/schemas/OddsBasis'
            description: What the odds rest on. Null where there are none.
          - type: 'null'
        live_test:
          oneOf:
          - $ref: '#/components/schemas/LiveTest'
            description: The test that would settle a ranking which is too close.
          - type: 'null'
        warnings:
          type: array
          items:
            type: string
          description: Anything that should change how far you trust it.
        job_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The job that asks the model.
        cost_usd:
          type: number
          format: double
        reason:
          oneOf:
          - $ref: '#/components/schemas/Reason'
            description: Why that job is paused or has failed.
          - type: 'null'
        created_at:
          type: string
          format: date-time
    RankingRequest:
      type: object
      required:
      - variants
      properties:
        variants:
          type: array
          items:
            $ref: '#/components/schemas/VariantInput'
          description: From 2 to 100. With counts so far, the odds combine the prediction with that evidence.
          maxItems: 100
          minItems: 2
        predictor:
          oneOf:
          - $ref: '#/components/schemas/PredictorSpec'
            description: Defaults to the built-in ranker.
          - type: 'null'
        explain:
          type:
          - boolean
          - 'null'
          description: 'For a ranker: show what each word adds to a score.'
        validated_by:
          type:
          - string
          - 'null'
          description: |-
            What the odds are to rest on: the id of a finished job that checked the same predictor, or
            `upworthy` for the built-in ranker's own readers.
          pattern: ^(upworthy|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})$
        assumed_ctr:
          type:
          - number
          - 'null'
          format: double
          description: Your usual rate, such as 0.25 for opens, by which `live_test` is sized.
          maximum: 0.99
          minimum: 1.0e-6
        max_cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: For a model. Defaults to 5.
          maximum: 1000000
          minimum: 0
        max_calls:
          type:
          - integer
          - 'null'
          format: int64
          maximum: 1000000000000
          minimum: 0
        reuse:
          type:
          - boolean
          - 'null'
          description: 'For a model: set it to false to ask again what has been asked before.'
      additionalProperties: false
      examples:
      - variants:
        - Town Library Extends Its Hours
        - The Library Stayed Open All Night
    RankingVerdict:
      type: string
      description: |-
        `clear` when one variant wins with a probability of at least 0.8. With live counts, those must also
        prove it, by the rule that ends an experiment.
      enum:
      - clear
      - too_close
    Reason:
      type: object
      description: Why a job is waiting, is paused or has failed.
      required:
      - code
      - message
      - fix
      properties:
        code:
          $ref: '#/components/schemas/Cause'
        message:
          type: string
        fix:
          type: string
          description: What to do about it.
        field:
          oneOf:
          - $ref: '#/components/schemas/CapField'
            description: The cap to raise when resuming, if the job has reached one.
          - type: 'null'
    Resampling:
      type: string
      description: What intervals resample, and verdicts count. Jobs of release 0.1 keep `packages`.
      enum:
      - packages
      - stories
    ResultRow:
      type: object
      description: One predictor on one dataset.
      required:
      - job_id
      - screen
      - name
      - kind
      - top1
      - kendall_tau_b
      - gamma
      - lift
      - verdict
      properties:
        job_id:
          type: string
          format: uuid
        job_name:
          type:
          - string
          - 'null'
        dataset_id:
          type:
          - string
          - 'null'
          format: uuid
        dataset:
          type:
          - string
          - 'null'
        screen:
          $ref: '#/components/schemas/Screen'
        name:
          type: string
        kind:
          $ref: '#/components/schemas/PredictorKind'
        model:
          type:
          - string
          - 'null'
        prompt:
          type:
          - string
          - 'null'
        random_top1:
          type:
          - number
          - 'null'
          format: double
        top1:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
        gamma:
          $ref: '#/components/schemas/Estimate'
        lift:
          $ref: '#/components/schemas/Estimate'
        verdict:
          $ref: '#/components/schemas/Verdict'
        cost_usd:
          type:
          - number
          - 'null'
          format: double
    ResumeRequest:
      type: object
      description: New caps for the whole job, its spending so far included.
      properties:
        max_cost_usd:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000
          minimum: 0
        max_calls:
          type:
          - integer
          - 'null'
          format: int64
          maximum: 1000000000000
          minimum: 0
      additionalProperties: false
    Rq1:
      type: object
      required:
      - screen
      - aggregation
      - threshold
      - partial
      - packages
      - predictors
      - gaps
      - behaviour
      - disagreements
      properties:
        screen:
          $ref: '#/components/schemas/Screen'
        history:
          type: boolean
          description: The packages are groups of neighbouring sends. They differ in subject too, so this is no A/B result.
        aggregation:
          $ref: '#/components/schemas/Aggregation'
        threshold:
          type: number
          format: double
        partial:
          type: boolean
          description: The job has not finished every package; the figures rest on a random sample of them.
        packages:
          type: integer
          description: Finished packages that pass the screen.
          minimum: 0
        random_top1:
          type:
          - number
          - 'null'
          format: double
          description: The expected `top1` of a random pick, on all of them. Each predictor has its own too.
        predictors:
          type: array
          items:
            $ref: '#/components/schemas/Validity'
        gaps:
          type: array
          items:
            $ref: '#/components/schemas/Gap'
        behaviour:
          type: array
          items:
            $ref: '#/components/schemas/Behaviour'
        disagreements:
          type: array
          items:
            $ref: '#/components/schemas/Disagreements'
    Rq3:
      type: object
      required:
      - pooling
      - personas
      - seed_stability
      - predictors
      properties:
        pooling:
          type: array
          items:
            $ref: '#/components/schemas/Breakdown'
          description: Each panel under each of the six rules.
        personas:
          type: array
          items:
            $ref: '#/components/schemas/Breakdown'
          description: Each persona of each panel on its own.
        seed_stability:
          type: array
          items:
            $ref: '#/components/schemas/SeedStability'
          description: For predictors with at least three draws.
        predictors:
          type: array
          items:
            $ref: '#/components/schemas/SideBySide'
          description: Models and prompts side by side.
    Scores:
      type: object
      required:
      - scores
      - warnings
      properties:
        scores:
          type: array
          items:
            $ref: '#/components/schemas/TextScore'
          description: In the request's order.
        warnings:
          type: array
          items:
            type: string
          description: Anything that should change how far you trust them.
    ScoresRequest:
      type: object
      required:
      - texts
      properties:
        texts:
          type: array
          items:
            type: string
            maxLength: 2000
            minLength: 1
            pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
          description: From 1 to 10,000.
          maxItems: 10000
          minItems: 1
        predictor:
          oneOf:
          - $ref: '#/components/schemas/RankerSpec'
            description: A ranker. Defaults to the built-in one.
          - type: 'null'
      additionalProperties: false
      examples:
      - texts:
        - The Library Stayed Open All Night
    Screen:
      type: string
      description: |-
        `all` is every eligible package. In `reliable` ones the top CTR beats the runner-up, and in
        `strict` ones it beats every other variant after a Bonferroni correction.
      enum:
      - all
      - reliable
      - strict
    ScreenAudit:
      type: object
      required:
      - screen
      - packages
      - images_differ
      - faulty_window
      properties:
        screen:
          $ref: '#/components/schemas/Screen'
        packages:
          type: integer
          minimum: 0
        images_differ:
          type: integer
          description: Packages whose texts were not shown with the same images.
          minimum: 0
        faulty_window:
          type: integer
          description: Upworthy tests from the months when its randomisation was probably faulty.
          minimum: 0
        power:
          oneOf:
          - $ref: '#/components/schemas/Power'
            description: The τ-b that these packages can tell from chance.
          - type: 'null'
    ScreenCeiling:
      type: object
      required:
      - screen
      - n
      properties:
        screen:
          $ref: '#/components/schemas/Screen'
        top1:
          type:
          - number
          - 'null'
          format: double
        kendall_tau_b:
          type:
          - number
          - 'null'
          format: double
        n:
          type: integer
          description: Simulated packages that passed the screen.
          minimum: 0
    SeedStability:
      type: object
      required:
      - name
      - n
      - sd
      properties:
        name:
          type: string
        n:
          type: integer
          description: Packages that all three thirds scored.
          minimum: 0
        sd:
          type: object
          required:
          - top1
          - bottom1
          - lift
          - kendall_tau_b
          - spearman_rho
          - gamma
          properties:
            top1:
              type:
              - number
              - 'null'
              format: double
            bottom1:
              type:
              - number
              - 'null'
              format: double
            lift:
              type:
              - number
              - 'null'
              format: double
            kendall_tau_b:
              type:
              - number
              - 'null'
              format: double
            spearman_rho:
              type:
              - number
              - 'null'
              format: double
            gamma:
              type:
              - number
              - 'null'
              format: double
    SideBySide:
      type: object
      required:
      - model_versions
      - replies
      - unusable_replies
      - reused
      - input_tokens
      - output_tokens
      - kind
      - name
      - top1
      - kendall_tau_b
      properties:
        model_versions:
          type: array
          items:
            type: string
          uniqueItems: true
        replies:
          type: integer
          format: int64
          description: Replies paid for by this job, the unusable ones too.
          minimum: 0
        unusable_replies:
          type: integer
          format: int64
          minimum: 0
        reused:
          type: integer
          format: int64
          description: Answers taken from earlier jobs, at no cost.
          minimum: 0
        input_tokens:
          type: integer
          format: int64
          minimum: 0
        output_tokens:
          type: integer
          format: int64
          minimum: 0
        cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: Null for a model with no known price.
        mean_latency_ms:
          type:
          - number
          - 'null'
          format: double
        kind:
          $ref: '#/components/schemas/PredictorKind'
        model:
          type:
          - string
          - 'null'
        audience:
          type:
          - string
          - 'null'
          description: Who the prompt says the readers are.
        prompt:
          type:
          - string
          - 'null'
          description: The framing of a panel, the wording of a baseline, or `custom`.
        name:
          type: string
        top1:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
    SkippedRows:
      type: object
      required:
      - no_text
      - no_impressions
      - totals
      - repeated_headers
      - malformed
      properties:
        no_text:
          type: integer
          minimum: 0
        no_impressions:
          type: integer
          description: Rows that were never shown, or whose counts are all blank.
          minimum: 0
        totals:
          type: integer
          minimum: 0
        repeated_headers:
          type: integer
          minimum: 0
        malformed:
          type: integer
          description: Only in Reddit's file. Anywhere else such a row refuses the upload.
          minimum: 0
        repeated_rows:
          type: integer
          description: Rows of a block that the file holds twice.
          minimum: 0
        placeholders:
          type: integer
          description: Rows with a text such as `[MULTIPLE VARIATIONS]`.
          minimum: 0
        winners:
          type: integer
          description: A test's winning text, sent later to everyone else.
          minimum: 0
        not_headlines:
          type: integer
          description: Descriptions, images and the like, in a report of assets.
          minimum: 0
        no_outcome:
          type: integer
          description: Rows whose result is blank.
          minimum: 0
        no_date:
          type: integer
          description: Sends whose date is blank.
          minimum: 0
    Source:
      type: object
      description: The dataset as it was when the job was made.
      required:
      - id
      - name
      - content_hash
      - packages
      - min_impressions
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
        content_hash:
          type: string
        packages:
          type: integer
          minimum: 0
        min_impressions:
          type: integer
          format: int64
          minimum: 0
        outcome_name:
          type:
          - string
          - 'null'
          description: What its results count, such as "opens".
    Status:
      type: string
      enum:
      - queued
      - running
      - paused
      - succeeded
      - failed
      - cancelled
    StoredPanel:
      type: object
      required:
      - name
      - version
      - personas
      - id
      properties:
        name:
          type: string
        version:
          type: integer
          format: int32
        personas:
          type: array
          items:
            $ref: '#/components/schemas/Persona'
        id:
          type: string
          description: '`name@version`, which a predictor''s `panel` takes.'
    Strength:
      type: object
      required:
      - name
      - with_top1
      - with_spearman_rho
      - bins
      properties:
        name:
          type: string
        with_top1:
          $ref: '#/components/schemas/Estimate'
          description: Spearman's correlation of 1 − p with each package's `top1`.
        with_spearman_rho:
          $ref: '#/components/schemas/Estimate'
          description: The same with each package's Spearman ρ.
        bins:
          type: array
          items:
            $ref: '#/components/schemas/Bin'
    Subset:
      type: object
      required:
      - screen
      - aggregation
      - threshold
      - partial
      - packages
      - predictors
      - gaps
      - subset
      properties:
        screen:
          $ref: '#/components/schemas/Screen'
        history:
          type: boolean
          description: The packages are groups of neighbouring sends. They differ in subject too, so this is no A/B result.
        aggregation:
          $ref: '#/components/schemas/Aggregation'
        threshold:
          type: number
          format: double
        partial:
          type: boolean
          description: The job has not finished every package; the figures rest on a random sample of them.
        packages:
          type: integer
          description: Finished packages that pass the screen.
          minimum: 0
        random_top1:
          type:
          - number
          - 'null'
          format: double
          description: The expected `top1` of a random pick, on all of them. Each predictor has its own too.
        predictors:
          type: array
          items:
            $ref: '#/components/schemas/Validity'
        gaps:
          type: array
          items:
            $ref: '#/components/schemas/Gap'
        subset:
          $ref: '#/components/schemas/SubsetKind'
    SubsetKind:
      type: string
      description: A screen; or the screen that was asked for, less some suspect packages.
      enum:
      - all
      - reliable
      - strict
      - without_faulty_window
      - without_image_confounds
    TextScore:
      type: object
      required:
      - score
      - unfamiliar
      properties:
        score:
          type: number
          format: double
          description: The same as in a ranking.
        percentile:
          type:
          - number
          - 'null'
          format: double
          description: |-
            From 0 to 100: the share of the ranker's training texts that score lower. Null for a ranker
            that release 0.1 trained.
        unfamiliar:
          type: boolean
          description: The text is far from anything the ranker was trained on, so its score counts for little.
    Totals:
      type: object
      description: Over all variants and sends, to hold against the tool's own figures.
      properties:
        impressions:
          type:
          - integer
          - 'null'
          format: int64
          description: Null in a dataset without impressions.
          minimum: 0
        clicks:
          type:
          - integer
          - 'null'
          format: int64
          description: Clicks or opens.
          minimum: 0
        average_rate:
          type:
          - number
          - 'null'
          format: double
          description: All clicks over all impressions, or the mean of rates that come alone. From 0 to 1.
        amount:
          type:
          - number
          - 'null'
          format: double
          description: The sum of plain numbers.
        average_amount:
          type:
          - number
          - 'null'
          format: double
    TrackRecord:
      type: object
      description: One predictor's finished experiments. The versions of a ranker count together.
      required:
      - predictor
      - finished
      - with_winner
      properties:
        predictor:
          $ref: '#/components/schemas/Used'
          description: As it was in the latest of them.
        finished:
          type: integer
          minimum: 0
        with_winner:
          type: integer
          description: |-
            Those in which the counts found a winner among the variants that were predicted. All that
            follows rests on these.
          minimum: 0
        top1:
          type:
          - number
          - 'null'
          format: double
          description: How often its favourite was that winner, averaged over tied picks.
        top1_ci95:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: Wilson's 95% interval for that.
        random_top1:
          type:
          - number
          - 'null'
          format: double
        calibration:
          oneOf:
          - $ref: '#/components/schemas/OddsCheck'
            description: |-
              How well its odds held, if it gave any. Tests that find a winner have the larger gaps, so
              true odds look a little cautious here.
          - type: 'null'
    TraitKind:
      type: string
      enum:
      - question
      - number
      - long
      - you
      - emoji
      - exclamation
      - capitals
      - quotation
      - phrase
    Unavailable:
      type: object
      required:
      - analysis
      - needs_screen
      - message
      properties:
        analysis:
          $ref: '#/components/schemas/WiderAnalysis'
        needs_screen:
          $ref: '#/components/schemas/Screen'
        message:
          type: string
    UploadOption:
      type: string
      description: An option of an upload.
      enum:
      - package_column
      - text_column
      - impressions_column
      - clicks_column
      - rate_column
      - outcome_column
      - date_column
      - list_column
      - rate_unit
      - date_order
      - history
      - encoding
      - sheet
    Used:
      type: object
      description: What gave a prediction, in terms that outlast it.
      required:
      - name
      - kind
      properties:
        name:
          type: string
        kind:
          $ref: '#/components/schemas/PredictorKind'
        ranker_id:
          type:
          - string
          - 'null'
          format: uuid
        ranker_name:
          type:
          - string
          - 'null'
          description: The name that a ranker of your own had.
        ranker_version:
          type:
          - integer
          - 'null'
          format: int32
        ranker_hash:
          type:
          - string
          - 'null'
          description: The SHA-256 of the ranker's file.
        encoder:
          oneOf:
          - $ref: '#/components/schemas/Encoder'
          - type: 'null'
        model:
          type:
          - string
          - 'null'
    Validity:
      type: object
      required:
      - top1
      - bottom1
      - lift
      - kendall_tau_b
      - spearman_rho
      - gamma
      - name
      - verdict
      - finding
      - looks_reversed
      - left_out
      properties:
        top1:
          $ref: '#/components/schemas/Estimate'
        bottom1:
          $ref: '#/components/schemas/Estimate'
        lift:
          $ref: '#/components/schemas/Estimate'
        kendall_tau_b:
          $ref: '#/components/schemas/Estimate'
        spearman_rho:
          $ref: '#/components/schemas/Estimate'
        gamma:
          $ref: '#/components/schemas/Estimate'
        name:
          type: string
        verdict:
          $ref: '#/components/schemas/Verdict'
        finding:
          $ref: '#/components/schemas/Finding'
        looks_reversed:
          type: boolean
          description: 'Its higher scores clearly go with worse results. A column is flipped with `"reversed": true`.'
        left_out:
          type: integer
          description: |-
            Packages without a score: too many unusable replies, a missing column value, or a story
            that every head of the ranker was trained on.
          minimum: 0
        random_top1:
          type:
          - number
          - 'null'
          format: double
          description: The expected `top1` of a random pick, on the packages that this predictor scored.
        calibration:
          oneOf:
          - $ref: '#/components/schemas/OddsCheck'
            description: How well the odds held that it gives without `validated_by`. Null if it gives none.
          - type: 'null'
    VariantInput:
      oneOf:
      - type: string
        maxLength: 2000
        minLength: 1
        pattern: ^[\s\x85]*[^\s\x85\x00][^\x00]*$
      - $ref: '#/components/schemas/CountedText'
      description: A text, alone or with its counts.
    Verdict:
      type: string
      description: An effect is meaningful if τ-b reaches the threshold and its interval excludes 0.
      enum:
      - meaningful
      - not_meaningful
      - too_few_packages
    WiderAnalysis:
      type: string
      description: An analysis that may need a wider screen than the job's.
      enum:
      - rq2
      - ctr_gain
      - sensitivity.all
      - sensitivity.reliable
    Word:
      type: object
      required:
      - word
      - effect
      properties:
        word:
          type: string
        effect:
          type: number
          format: double
          description: |-
            The text's score, less its score without this word, both before junk is lowered. A text of
            over 30 words is cut into passages, and the score is that of the word's passage.
        skipped:
          type: boolean
          description: The word is filler, stands alone, or is not among its passage's twelve longest, so its effect is given as 0.
        stands_out:
          type: boolean
          description: The effect is large, and unlike those of the words around it.
    Wording:
      type: string
      description: The model is a typical reader, or estimates the appeal for the audience.
      enum:
      - reader
      - audience
  securitySchemes:
    key:
      type: http
      scheme: bearer
security:
- {}
- key: []
