openapi: 3.0.3
info:
  title: Postern
  version: "1"
  description: >
    The public routes of a Postern installation. No route serves comments as JSON or as a feed.
    The exports and /mcp of a site other than the default one are under /sites/NAME/.
  license:
    name: MIT
paths:
  /submit:
    post:
      summary: Post a comment, which then waits for a moderator
      description: >
        A JSON body, or an Accept header that names JSON, gets a JSON answer. Any other post is
        treated as a browser's form. A post without Origin is accepted. The body is at most 64 KiB.
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Post" } }
          application/x-www-form-urlencoded: { schema: { $ref: "#/components/schemas/Post" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/Post" } }
      responses:
        "202":
          description: Stored durably. The same post within two minutes gets the same receipt.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [receipt, status]
                properties:
                  receipt: { type: string }
                  status: { type: string, enum: [pending] }
        "303": { $ref: "#/components/responses/ToReceipt" }
        "400": { $ref: "#/components/responses/Refusal" }
        "403": { $ref: "#/components/responses/Refusal" }
        "408": { $ref: "#/components/responses/Refusal" }
        "413": { $ref: "#/components/responses/Refusal" }
        "415": { $ref: "#/components/responses/Refusal" }
        "422": { $ref: "#/components/responses/Refusal" }
        "429": { $ref: "#/components/responses/Later" }
        "431": { $ref: "#/components/responses/Refusal" }
        "503": { $ref: "#/components/responses/Later" }
    options:
      summary: CORS preflight for a listed origin
      responses:
        "204": { description: The origin may post. }
        "403": { $ref: "#/components/responses/Refusal" }
  /measure:
    post:
      summary: Count a draft as the server would, storing nothing
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                text: { type: string }
                site: { type: string }
      responses:
        "200":
          description: The count, and the rule that the draft breaks, if any.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [chars, links]
                properties:
                  chars: { type: integer }
                  links: { type: integer }
                  code: { type: string, enum: [empty, too_long, unbroken_string, invalid_encoding] }
        "404": { $ref: "#/components/responses/Refusal" }
        "413": { $ref: "#/components/responses/Refusal" }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
  /thread:
    get:
      summary: A page's approved comments and the form
      parameters:
        - { name: page, in: query, required: true, description: URL or path., schema: { type: string } }
        - $ref: "#/components/parameters/Site"
        - { name: from, in: query, description: Show the part that holds this comment., schema: { type: string } }
        - { name: reply, in: query, description: Put the form under this comment., schema: { type: string } }
        - { name: lang, in: query, description: Language tag., schema: { type: string } }
        - { name: theme, in: query, schema: { type: string, enum: [light, dark] } }
        - { name: font, in: query, schema: { type: string, enum: [serif, sans-serif, monospace] } }
        - { name: accent, in: query, schema: { $ref: "#/components/schemas/Colour" } }
        - { name: color, in: query, schema: { $ref: "#/components/schemas/Colour" } }
        - { name: background, in: query, schema: { $ref: "#/components/schemas/Colour" } }
      responses:
        "200": { $ref: "#/components/responses/Page" }
        "304": { $ref: "#/components/responses/Unchanged" }
        "400": { $ref: "#/components/responses/Refusal" }
        "404": { $ref: "#/components/responses/Refusal" }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
  /counts:
    get:
      summary: The number of approved comments on each of up to 100 pages
      parameters:
        - { name: page, in: query, required: true, schema: { type: array, maxItems: 100, items: { type: string } } }
        - $ref: "#/components/parameters/Site"
      responses:
        "200":
          description: The counts, in the order asked.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [counts]
                properties:
                  counts: { type: array, items: { type: integer } }
        "400": { $ref: "#/components/responses/Refusal" }
        "404": { $ref: "#/components/responses/Refusal" }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
  /receipt/{token}:
    get:
      summary: The status of a post
      description: The HTML shows the cleaned comment only to the fingerprint that posted it, for an hour.
      parameters: [{ $ref: "#/components/parameters/Receipt" }]
      responses:
        "200": { $ref: "#/components/responses/Status" }
        "404": { $ref: "#/components/responses/Refusal" }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
  /receipt/{token}/withdraw:
    post:
      summary: Withdraw a post, which refunds no slot
      parameters: [{ $ref: "#/components/parameters/Receipt" }]
      responses:
        "200": { $ref: "#/components/responses/Status" }
        "303": { $ref: "#/components/responses/ToReceipt" }
        "404": { $ref: "#/components/responses/Refusal" }
        "429": { $ref: "#/components/responses/Later" }
        "503": { $ref: "#/components/responses/Later" }
  /:
    get: { summary: The start page, responses: { "200": { $ref: "#/components/responses/Page" } } }
  /embed.js:
    get: { summary: The script that puts a thread into a frame, responses: { "200": { $ref: "#/components/responses/Script" } } }
  /counts.js:
    get: { summary: The script that fills in comment counts, responses: { "200": { $ref: "#/components/responses/Script" } } }
  /llms.txt:
    get:
      summary: The catalog's index, in the llmstxt.org format
      responses: &text
        "200": { description: The file., content: { text/plain: {}, text/markdown: {} } }
        "304": { $ref: "#/components/responses/Unchanged" }
  /llms-full.txt:
    get: { summary: The whole catalog as one text, responses: *text }
  /{page}.md:
    get:
      summary: One page of the catalog as Markdown
      parameters: [{ name: page, in: path, required: true, description: As linked from llms.txt., schema: { type: string } }]
      responses:
        <<: *text
        "404": { $ref: "#/components/responses/Refusal" }
  /catalog.json:
    get:
      summary: The catalog, with each entry's provenance
      responses: &json
        "200": { description: The file., content: { application/json: {}, application/feed+json: {}, application/schema+json: {} } }
        "304": { $ref: "#/components/responses/Unchanged" }
  /catalog.schema.json:
    get: { summary: The JSON Schema of catalog.json, responses: *json }
  /feed.json:
    get: { summary: The catalog as a JSON Feed, responses: *json }
  /manifest.json:
    get: { summary: The SHA-256 of every export, responses: *json }
  /manifest.json.minisig:
    get: { summary: The manifest's minisign signature, responses: *text }
  /minisign.pub:
    get: { summary: The key that verifies it, responses: *text }
  /mcp:
    post:
      summary: Read-only MCP over the catalog (streamable HTTP, stateless)
      requestBody: &rpc { required: true, content: { application/json: {} } }
      responses: &mcp
        "200": { description: A JSON-RPC answer., content: { application/json: {} } }
        "202": { description: A notification was taken. }
        "4XX": { description: A refusal that repeats no input. }
  /agent/mcp:
    post:
      summary: MCP for the operator's assistant
      security: [{ grant: [] }]
      requestBody: *rpc
      responses: *mcp
  /healthz:
    get: { summary: The process is alive, responses: { "200": { description: It is. } } }
  /readyz:
    get:
      summary: The process can take posts
      responses:
        "200": { description: It can. }
        "503": { description: It cannot. }
components:
  securitySchemes:
    grant: { type: http, scheme: bearer, description: The token of a grant. }
  parameters:
    Site: { name: site, in: query, description: The default site if absent., schema: { type: string } }
    Receipt: { name: token, in: path, required: true, description: The receipt., schema: { type: string } }
  schemas:
    Colour: { type: string, pattern: "^([0-9a-fA-F]{3}){1,2}$" }
    Post:
      type: object
      description: Unknown fields are ignored.
      required: [text, page]
      properties:
        text: { type: string, description: "At most 400 characters after cleaning, by default." }
        page: { type: string, description: URL or path. }
        name: { type: string, description: At most 40 characters. }
        parent: { type: string, description: The id of a published comment on that page. }
        site: { type: string }
        lang: { type: string, description: Language of the answer. }
        altcha: { type: string, description: "After proof_required: the Base64 of the JSON {challenge, solution}." }
        homepage: { type: string, description: A honeypot. Leave it out or empty. }
    Problem:
      type: object
      description: RFC 9457.
      additionalProperties: false
      required: [type, title, status, code, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        detail: { type: string }
        field: { type: string, enum: [text, name, page, parent, site] }
        challenge:
          type: object
          description: With proof_required, an ALTCHA v2 challenge (PBKDF2/SHA-256). Send it back unchanged, with its solution.
          required: [parameters, signature]
        code:
          type: string
          enum: [empty, too_long, unbroken_string, invalid_encoding, invalid_page, unknown_parent, unknown_site, malformed,
            origin_not_allowed, thread_locked, not_found, too_slow, too_large, headers_too_large, compressed_body, files_not_accepted,
            unsupported_media_type, rate_limited, proof_required, paused, queue_full, busy, unavailable]
  responses:
    Page: { description: A page., content: { text/html: {} } }
    Script: { description: A script., content: { text/javascript: {} } }
    Unchanged: { description: The ETag still holds. }
    ToReceipt:
      description: A browser's form is sent on to its receipt.
      headers: { Location: { required: true, schema: { type: string } } }
    Status:
      description: The status, as JSON if the request accepts it.
      content:
        text/html: {}
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [status]
            properties:
              status: { type: string, enum: [pending, published, withdrawn] }
    Refusal:
      description: The reason. A browser gets the form again with its draft, or a sentence.
      content: &problem
        application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }
        text/html: {}
        text/plain: {}
    Later:
      description: The reason, and the seconds to wait.
      headers: { Retry-After: { required: true, schema: { type: integer } } }
      content: *problem
