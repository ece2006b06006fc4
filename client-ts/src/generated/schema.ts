// Written by `make ts-types` from the OpenAPI schema. Do not edit.

export interface components {
    schemas: {
        AccountCounts: {
            /** @description All that it holds, of any status but forgotten or merged. */
            memories: number;
            /** @description Since it was last erased. */
            ever_saved: number;
            /** @description Those that wait for a decision. */
            candidates: number;
        };
        AccountExport: {
            /** @constant */
            format: "keepwell-export";
            version: number;
            namespace: string;
            account: string;
            /** Format: uuid */
            account_ref: string;
            generation: number;
            /** @description One a line. Each names its type in `record`. */
            records: {
                [key: string]: unknown;
            }[];
            /** @description Of every line before this one, which is the last. */
            sha256: string;
        };
        AccountInfo: {
            /** @description Null once it is erased, while it is fenced, and if it was only ever written by its reference. */
            account: string | null;
            /** Format: uuid */
            account_ref: string;
            /**
             * @description `fenced` while it waits for a ledger entry, or its key cannot be read.
             * @enum {string}
             */
            status: "active" | "erasing" | "erased" | "sealed" | "fenced";
            shared: boolean;
            counts: components["schemas"]["AccountCounts"];
            /** Format: date-time */
            created_at: string;
        };
        AccountsErased: {
            erased: number;
            remaining: number;
        };
        AccountsPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["AccountInfo"][];
        };
        Approval: {
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /** @enum {string} */
            action: "save" | "replace" | "supersede" | "retract" | "forget" | "forget_about";
            /** @description The approved text. A save needs it; without it, a correction may say anything. Or the subject to forget. */
            text?: string | null;
            memory?: string | null;
            revision?: number | null;
        };
        AuditEventInfo: {
            id: number;
            /** Format: date-time */
            at: string;
            actor: string;
            action: string;
            outcome: string;
            account_ref: string | null;
            subject: string | null;
        };
        AuditPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["AuditEventInfo"][];
        };
        Batch: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            commits: (components["schemas"]["SaveItem"] | components["schemas"]["ReplaceItem"] | components["schemas"]["SupersedeItem"] | components["schemas"]["RetractItem"] | components["schemas"]["ForgetItem"] | components["schemas"]["ForgetAboutItem"] | components["schemas"]["UnmuteItem"] | components["schemas"]["ConfirmItem"] | components["schemas"]["RejectItem"] | components["schemas"]["ReviveItem"] | components["schemas"]["ConnectItem"] | components["schemas"]["DisconnectItem"])[];
            /** @description For each commit that has none of its own. */
            issued_at?: (string | Date) | null;
        };
        BatchResults: {
            results: (components["schemas"]["Receipt"] | components["schemas"]["Problem"])[];
        };
        Candidate: {
            /** Format: uuid */
            id: string;
            text: string;
            kind: components["schemas"]["Kind"];
            quote: string | null;
            replaces: components["schemas"]["Part"] | null;
            /** @description In a proposal to merge, the memory that would stand for `replaces`. `text` is what that memory says. */
            merges_into: components["schemas"]["Part"] | null;
            /** @description The memory that it would replace has changed since, so confirming it is a conflict. */
            outdated: boolean;
            look_alikes: string[];
            labels: string[];
            source: string | null;
            proposer: string;
            /** @description Why it waits for a person. */
            reason: string;
            /** @description The later messages that said the same. */
            repeats: number;
            valid_from: string | null;
            valid_until: string | null;
            observed_at: string | null;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            expires_at: string;
        };
        CandidateNamed: {
            /** Format: uuid */
            id: string;
            text: string;
        };
        CandidatePage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["Candidate"][];
        };
        Certificate: {
            format: number;
            /** @constant */
            type: "forget";
            /** Format: uuid */
            id: string;
            /** @enum {string} */
            status: "verified" | "failed";
            namespace: string;
            /** Format: uuid */
            account_ref: string;
            generation: number;
            /** @enum {string} */
            action: "forget" | "forget_about";
            /** @description As in the audit log. Null if a restore lost that event. */
            requested_by: string | null;
            /** Format: date-time */
            forgotten_at: string;
            /** Format: date-time */
            checked_at: string;
            memories: string[];
            /** @description The kept messages that lost sentences, and stay. */
            shortened: string[];
            /** @description The rows whose keys it destroyed. */
            rows: components["schemas"]["ShreddedRows"][];
            keys: components["schemas"]["ShreddedKeys"];
            /**
             * @description `masked` if any of it may ever have had a masked vector, which older backups then keep.
             * @enum {string}
             */
            vectors: "encrypted" | "masked";
            /** @description Whether backups from before the upgrade to format 2 may still hold it, under a key that the vault has. */
            in_format_1_backups: boolean;
            checked: string[];
            kept: string[];
            /** @description What this forget cannot reach, in this deployment. */
            outside: string[];
            signature: components["schemas"]["Signature"];
        };
        Commit: components["schemas"]["Save"] | components["schemas"]["Replace"] | components["schemas"]["Supersede"] | components["schemas"]["Retract"] | components["schemas"]["Forget"] | components["schemas"]["ForgetAbout"] | components["schemas"]["Unmute"] | components["schemas"]["Confirm"] | components["schemas"]["Reject"] | components["schemas"]["Revive"] | components["schemas"]["Connect"] | components["schemas"]["Disconnect"];
        /** @description The person agrees: with a candidate, or with a memory that was inferred. */
        Confirm: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "confirm";
            candidate?: string | null;
            memory?: string | null;
            revision?: number | null;
            /** @description With a candidate: the text to keep in place of the one proposed. */
            text?: string | null;
            kind?: components["schemas"]["Kind"] | null;
        };
        /** @description The person agrees: with a candidate, or with a memory that was inferred. */
        ConfirmItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "confirm";
            candidate?: string | null;
            memory?: string | null;
            revision?: number | null;
            /** @description With a candidate: the text to keep in place of the one proposed. */
            text?: string | null;
            kind?: components["schemas"]["Kind"] | null;
        };
        /** @description State that two memories belong together, so that a recall which finds one is led to the other. */
        Connect: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "link";
            /** Format: uuid */
            memory: string;
            /**
             * Format: uuid
             * @description The other memory.
             */
            to: string;
        };
        /** @description State that two memories belong together, so that a recall which finds one is led to the other. */
        ConnectItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "link";
            /** Format: uuid */
            memory: string;
            /**
             * Format: uuid
             * @description The other memory.
             */
            to: string;
        };
        Context: {
            /** @description To dispatch it by. */
            id: string;
            /** @description For the model. Empty if there is nothing to tell it. */
            text: string;
            items: components["schemas"]["ContextItem"][];
            omitted: number;
            degraded: string[];
            /** @description Only if it was asked for. */
            explain?: components["schemas"]["ContextExplanation"] | null;
        };
        ContextExplanation: {
            /** @description Those that the query touches. */
            topics: components["schemas"]["Topic"][];
            included: components["schemas"]["Reasoned"][];
            /** @description Up to 20 of those that came nearest to being included. */
            left_out: components["schemas"]["Reasoned"][];
        };
        ContextItem: {
            /** Format: uuid */
            memory: string;
            revision: number;
            /** @description Only in a run that reads shared accounts. */
            account?: string | null;
            /**
             * @description Only some whole sentences of this episode were given. Left out when false.
             * @default false
             */
            excerpt?: boolean;
        };
        ContextRequest: {
            /** @description Usually the person's message. With null the context is the profile alone, and nothing is embedded. */
            query?: string | null;
            /** @description In characters, frame included. By default the namespace's `context_budget`, which is 4,000. */
            budget?: number | null;
            /** @description What "yesterday" or "last March" in the query is counted from. By default, now. */
            asked_at?: (string | Date) | null;
            /**
             * @description Also say why each memory is in, and why the nearest others are not.
             * @default false
             */
            explain?: boolean;
        };
        Current: {
            status: components["schemas"]["Status"] | "forgotten";
            revision: number;
        };
        DeletedSearch: {
            /** Format: uuid */
            id: string;
            deleted: boolean;
        };
        DeletedWebhook: {
            /** Format: uuid */
            id: string;
        };
        DeliveryInfo: {
            /** @description The `webhook-id` header of each attempt. */
            id: string;
            payload: {
                [key: string]: unknown;
            };
            status: components["schemas"]["DeliveryStatus"];
            attempts: number;
            attempted_at: string | null;
            result: string | null;
        };
        DeliveryPage: {
            results: components["schemas"]["DeliveryInfo"][];
            next: string | null;
        };
        /** @enum {string} */
        DeliveryStatus: "pending" | "delivered" | "failed";
        /** @description Remove the link between two memories, if there is one. */
        Disconnect: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "unlink";
            /** Format: uuid */
            memory: string;
            /**
             * Format: uuid
             * @description The other memory.
             */
            to: string;
        };
        /** @description Remove the link between two memories, if there is one. */
        DisconnectItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "unlink";
            /** Format: uuid */
            memory: string;
            /**
             * Format: uuid
             * @description The other memory.
             */
            to: string;
        };
        Dispatch: {
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /** @description The id of a context or of a search, or a list of them. */
            context: string | string[];
        };
        Dispatched: {
            /** @description The revisions that had not reached the model in this run before. */
            counted: number;
            replayed: boolean;
        };
        ErasurePreview: {
            /** @constant */
            dry_run: true;
            /** Format: uuid */
            account_ref: string;
            sealed: boolean;
            /** @description Under `remaining`, what an erasure would remove. */
            stores: components["schemas"]["Store"][];
            outside: string[];
        };
        ErasureRequest: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description True closes the account for good. False lets it start again, empty. No request unseals. */
            sealed: boolean;
            /** @description Such as a ticket number. It stays readable in the report, so keep personal data out of it. */
            reference?: string | null;
            /** @description When it was first asked for. An unsealed erasure that was issued before the latest one is refused. */
            issued_at?: (string | Date) | null;
            /**
             * @description Only count what would go. It changes nothing, and needs no Idempotency-Key.
             * @default false
             */
            dry_run?: boolean;
        };
        /** @enum {string} */
        ErasureStatus: "running" | "verified" | "failed";
        /** @enum {string} */
        EventType: "memory.forgotten" | "memory.corrected" | "candidate.waiting" | "erasure.verified";
        Evidence: {
            revision: number;
            quote: string;
            run: string | null;
            /** Format: date-time */
            created_at: string;
        };
        Finishing: {
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /** @enum {string} */
            outcome: "answered" | "failed";
            /** @description The turn's messages, to learn from if it was answered. By default, the run's `user_message`. */
            messages?: components["schemas"]["Message"][] | null;
        };
        FirstCall: {
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description `research` has a context and the tools, `direct` a context alone, and `temporary` no memory at all. */
            mode: components["schemas"]["Mode"];
            /** @description What the person said in this turn, for the model to quote. It is dropped when the run ends. */
            user_message?: string | null;
            thread?: string | null;
            /** @description Put on all that the run writes. */
            labels?: string[] | null;
            /** @description The run reads only memories that have all of these. */
            read_labels?: string[] | null;
            /**
             * @description With `read_labels`: it also reads the memories that have no label at all.
             * @default false
             */
            read_unlabelled?: boolean;
            /**
             * @description Shared accounts to read as well. The run never writes to them.
             * @default []
             */
            shared?: string[];
            /** @description Usually the person's message. With null the context is the profile alone, and nothing is embedded. */
            query?: string | null;
            /** @description In characters, frame included. By default the namespace's `context_budget`, which is 4,000. */
            budget?: number | null;
            /** @description What "yesterday" or "last March" in the query is counted from. By default, now. */
            asked_at?: (string | Date) | null;
            /**
             * @description Also say why each memory is in, and why the nearest others are not.
             * @default false
             */
            explain?: boolean;
            /**
             * @description What the model is about to be sent, as the `items` of a projection.
             * @default []
             */
            history?: components["schemas"]["ProjectedItem"][];
            /**
             * @description Each a memory's id, a dot and a revision's number: the short way to ask about all that a history drew on.
             * @default []
             */
            revisions?: string[];
            /**
             * @description False if the model is not about to be called. No use is counted then.
             * @default true
             */
            dispatch?: boolean;
        };
        ForAccount: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
        };
        /** @description Stop using a memory for good: every revision of it, and all that was derived from it. */
        Forget: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "forget";
            /** Format: uuid */
            memory: string;
            /** @description If given, the memory is forgotten only while this is its current revision. */
            revision?: number | null;
            /** @description The `id` of a preview. If the forget would take anything that the preview did not show, it is a conflict. */
            preview?: string | null;
        };
        /** @description Forget what a plan chose, in one step. If more would go than the plan showed, it is a conflict. */
        ForgetAbout: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "forget_about";
            /** Format: uuid */
            plan: string;
            /**
             * @description Items that were offered, and are to go too.
             * @default []
             */
            add?: string[];
            /**
             * @description Items that are to stay.
             * @default []
             */
            spare?: string[];
            /**
             * @description Also keep the subject from being learned or inferred again. Its words are then kept, until `unmute`.
             * @default false
             */
            mute?: boolean;
            /** @description With `mute`, the words that the plan was made with. A plan does not keep them. */
            about?: string | null;
        };
        /** @description Forget what a plan chose, in one step. If more would go than the plan showed, it is a conflict. */
        ForgetAboutItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "forget_about";
            /** Format: uuid */
            plan: string;
            /**
             * @description Items that were offered, and are to go too.
             * @default []
             */
            add?: string[];
            /**
             * @description Items that are to stay.
             * @default []
             */
            spare?: string[];
            /**
             * @description Also keep the subject from being learned or inferred again. Its words are then kept, until `unmute`.
             * @default false
             */
            mute?: boolean;
            /** @description With `mute`, the words that the plan was made with. A plan does not keep them. */
            about?: string | null;
        };
        ForgetInfo: {
            /**
             * Format: uuid
             * @description That of its certificate.
             */
            id: string;
            /** Format: date-time */
            at: string;
            memories: number;
            by_description: boolean;
        };
        /** @description Stop using a memory for good: every revision of it, and all that was derived from it. */
        ForgetItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "forget";
            /** Format: uuid */
            memory: string;
            /** @description If given, the memory is forgotten only while this is its current revision. */
            revision?: number | null;
            /** @description The `id` of a preview. If the forget would take anything that the preview did not show, it is a conflict. */
            preview?: string | null;
        };
        ForgetPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["ForgetInfo"][];
        };
        ForgetPlan: {
            /** Format: uuid */
            id: string;
            /** Format: date-time */
            expires_at: string;
            total: number;
            /** @description How many of the `total` are chosen. They come first. */
            chosen: number;
            /** @description The texts that were not compared by meaning. */
            searched_by_words_only: number;
            items: components["schemas"]["Item"][];
            /** @description The `cursor` for `GET /forget-plans/{id}`. */
            next: string | null;
        };
        ForgetPreview: {
            /** @description Give it to the forget as `preview`, which then takes nothing that is not shown here. */
            id: string;
            /** @description The memory, and every other that would go with it. */
            memories: components["schemas"]["Memory"][];
            /** @description Those that say nearly the same, and would stay. */
            similar: components["schemas"]["Memory"][];
            /** @description The rows that would go, by store. */
            removed: {
                [key: string]: number;
            };
            /** @description Those that would go: they say the same, quote the same sentence, or would change a memory that goes. */
            candidates: components["schemas"]["CandidateNamed"][];
            /** @description The person's own words that would go, from kept messages, episodes and quotes. */
            sentences: string[];
            /** @description The kept episodes that would lose some of those words, and stay. */
            shortened: components["schemas"]["Memory"][];
        };
        Freshness: {
            /** @description Memories that can be found by keyword only, because their vector is owed. */
            unindexed: number;
            /** @description Sources that have not been learned from yet. */
            pending_sources: number;
        };
        HostProposals: {
            messages: components["schemas"]["Message"][];
            /** @description When it was said, against which "next Friday" is read. By default, now. A message may have its own. */
            observed_at?: (string | Date) | null;
            thread?: string | null;
            /** @description Put on all that is learned from it. */
            labels?: string[] | null;
            /** @description Likewise. It is kept with each message, so that it goes when the message does. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            proposals: components["schemas"]["Proposal"][];
            /** @description The version of your model and prompt, by which their work can be counted and withdrawn. */
            proposer?: string | null;
        };
        Intent: {
            /** Format: uuid */
            id: string;
        };
        InvitationInfo: {
            /** @description Null for a link from `keepwell staff reset`. */
            id: string | null;
            role: ("viewer" | "reviewer" | "privacy" | "admin") | null;
            /** @description In place of a role, the member whose password the link sets. */
            username: string | null;
            label: string;
            invited_by: string;
            /** Format: date-time */
            expires_at: string;
        };
        InvitationLink: {
            /** Format: uuid */
            id: string;
            /** @description It works once, for a day, and cannot be read again. Null for a retry: cancel it, and make another. */
            url: string | null;
        };
        InvitationPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["InvitationInfo"][];
        };
        Item: {
            id: string;
            /** @description A `revision` is an earlier one of a memory, and a `message` one sentence, wherever it is kept or quoted. */
            type: components["schemas"]["ItemType"];
            text: string;
            why: string;
            /** @description It goes unless it is spared. The others go only if they, or what they follow from, are added. */
            chosen: boolean;
        };
        /** @enum {string} */
        ItemType: "memory" | "revision" | "candidate" | "message";
        JobInfo: {
            /** Format: uuid */
            id: string;
            kind: string;
            state: components["schemas"]["JobState"];
            queue: string;
            account_ref: string | null;
            attempts: number;
            /** @description Why it last stopped short. */
            cause: string;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            due_at: string;
            finished_at: string | null;
        };
        JobPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["JobInfo"][];
        };
        /** @enum {string} */
        JobState: "queued" | "running" | "done" | "dead" | "cancelled";
        KeyInfo: {
            /** Format: uuid */
            id: string;
            /** @description Its first characters, by which the audit log names it. */
            prefix: string;
            /** @description Null for a key that spans namespaces. */
            namespace: string | null;
            name: string;
            scopes: components["schemas"]["Scope"][];
            account_ref: string | null;
            shared_refs: string[];
            /** @description `active`, `expired` or `revoked`. */
            status: string;
            /** Format: date-time */
            created_at: string;
            expires_at: string | null;
            revoked_at: string | null;
        };
        KeyPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["KeyInfo"][];
        };
        KeyWithSecret: {
            /** Format: uuid */
            id: string;
            /** @description Its first characters, by which the audit log names it. */
            prefix: string;
            /** @description Null for a key that spans namespaces. */
            namespace: string | null;
            name: string;
            scopes: components["schemas"]["Scope"][];
            account_ref: string | null;
            shared_refs: string[];
            /** @description `active`, `expired` or `revoked`. */
            status: string;
            /** Format: date-time */
            created_at: string;
            expires_at: string | null;
            revoked_at: string | null;
            /** @description The key itself, which cannot be read again. Null for a retry that comes over ten minutes late. */
            secret: string | null;
        };
        /** @enum {string} */
        Kind: "preference" | "response_constraint" | "fact" | "episode" | "summary";
        LearningCounts: {
            /** @description The sum of `activated`, `held`, `folded` and `discarded`. */
            proposed: number;
            activated: number;
            held: number;
            folded: number;
            discarded: number;
            accepted: number;
            rejected: number;
            /** @description Activated in the period, and forgotten since. */
            forgotten: number;
            /** @description Activated in the period, and removed since by an operator or by retention. */
            withdrawn: number;
            discarded_by_reason: {
                [key: string]: number;
            };
            held_by_reason: {
                [key: string]: number;
            };
        };
        LearningReport: {
            /** Format: date-time */
            since: string;
            total: components["schemas"]["LearningCounts"];
            proposers: components["schemas"]["ProposerCounts"][];
            sources: components["schemas"]["SourceStanding"];
        };
        ListedMemory: {
            /** @description For `add` and `spare`. */
            number: number;
            text: string;
            why: string;
        };
        MemberInfo: {
            /**
             * Format: uuid
             * @description The `subject` of the audit events about this member.
             */
            id: string;
            username: string;
            /** @enum {string} */
            role: "viewer" | "reviewer" | "privacy" | "admin";
            /** @description A group of the identity provider gives the role, so only there can it be changed or taken for good. */
            from_group: boolean;
            /** Format: date-time */
            granted_at: string;
        };
        MemberPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["MemberInfo"][];
        };
        /**
         * @example {
         *       "created_at": "2026-08-25T09:30:00Z",
         *       "depends_on": [],
         *       "disputed": false,
         *       "id": "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70",
         *       "kind": "fact",
         *       "labels": [
         *         "hobby"
         *       ],
         *       "last_used_at": null,
         *       "merged_into": null,
         *       "metadata": {},
         *       "observed_at": null,
         *       "pinned": false,
         *       "revision": 1,
         *       "role": null,
         *       "status": "active",
         *       "text": "Keeps bees",
         *       "thread": null,
         *       "topics": [
         *         "hobbies"
         *       ],
         *       "trust": "explicit",
         *       "updated_at": "2026-08-25T09:30:00Z",
         *       "uses": 0,
         *       "valid_from": null,
         *       "valid_until": null
         *     }
         */
        Memory: {
            /** Format: uuid */
            id: string;
            revision: number;
            text: string;
            kind: components["schemas"]["Kind"];
            trust: components["schemas"]["Trust"];
            status: components["schemas"]["Status"];
            /** @description A correction of it waits for a person, so it may be out of date. */
            disputed: boolean;
            /** @description It is in every context that may see it, and never fades. */
            pinned: boolean;
            /** @description Who said an episode, if that is known. */
            role: components["schemas"]["Role"] | null;
            /** @description What Keepwell takes it to be about, the likeliest first. */
            topics: components["schemas"]["Topic"][];
            labels: string[];
            metadata: {
                [key: string]: unknown;
            };
            valid_from: string | null;
            valid_until: string | null;
            observed_at: string | null;
            thread: string | null;
            depends_on: components["schemas"]["Part"][];
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
            /** @description The runs in which it reached a model. */
            uses: number;
            last_used_at: string | null;
            /** @description The memory that stands for this one, if it is merged. */
            merged_into: string | null;
        };
        /**
         * @example {
         *       "created_at": "2026-08-25T09:30:00Z",
         *       "depends_on": [],
         *       "disputed": false,
         *       "evidence": [],
         *       "id": "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70",
         *       "kind": "fact",
         *       "labels": [
         *         "hobby"
         *       ],
         *       "last_used_at": null,
         *       "links": [],
         *       "merged_into": null,
         *       "metadata": {},
         *       "observed_at": null,
         *       "pinned": false,
         *       "revision": 1,
         *       "role": null,
         *       "status": "active",
         *       "text": "Keeps bees",
         *       "thread": null,
         *       "topics": [
         *         "hobbies"
         *       ],
         *       "trust": "explicit",
         *       "updated_at": "2026-08-25T09:30:00Z",
         *       "uses": 0,
         *       "valid_from": null,
         *       "valid_until": null
         *     }
         */
        MemoryInFull: {
            /** Format: uuid */
            id: string;
            revision: number;
            text: string;
            kind: components["schemas"]["Kind"];
            trust: components["schemas"]["Trust"];
            status: components["schemas"]["Status"];
            /** @description A correction of it waits for a person, so it may be out of date. */
            disputed: boolean;
            /** @description It is in every context that may see it, and never fades. */
            pinned: boolean;
            /** @description Who said an episode, if that is known. */
            role: components["schemas"]["Role"] | null;
            /** @description What Keepwell takes it to be about, the likeliest first. */
            topics: components["schemas"]["Topic"][];
            labels: string[];
            metadata: {
                [key: string]: unknown;
            };
            valid_from: string | null;
            valid_until: string | null;
            observed_at: string | null;
            thread: string | null;
            depends_on: components["schemas"]["Part"][];
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
            /** @description The runs in which it reached a model. */
            uses: number;
            last_used_at: string | null;
            /** @description The memory that stands for this one, if it is merged. */
            merged_into: string | null;
            /** @description The person's own words behind each revision that has any. */
            evidence: components["schemas"]["Evidence"][];
            /** @description The memories that it is linked with. */
            links: string[];
        };
        MemoryPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["Memory"][];
        };
        /** @description Other fields, such as `tool_calls`, are allowed and ignored. */
        Message: {
            role: string;
            /** @default  */
            content?: string | Record<string, unknown>[] | null;
            /** @description The host's own id, which tells this message from another with the same text in its thread. */
            id?: string | null;
            /** @description The speaker's name. */
            name?: string | null;
            /** @description When it was said. Without it, a message from before an erasure cannot be told from a new one. */
            observed_at?: (string | Date) | null;
        };
        /** @enum {string} */
        Mode: "research" | "direct" | "temporary";
        MutedSubject: {
            /** Format: uuid */
            id: string;
            /** @description In the person's words. */
            about: string;
            /** @description Those that its plan followed and took, in lower case. A sentence that has one is muted too. */
            names: string[];
            /** Format: date-time */
            created_at: string;
        };
        MutedSubjects: {
            results: components["schemas"]["MutedSubject"][];
        };
        NamedPart: {
            /** Format: uuid */
            memory: string;
            revision: number;
            /** @description Only in a run that reads shared accounts. */
            account?: string | null;
        };
        NamedPolicy: {
            /**
             * @description False denies memory to every run.
             * @default true
             */
            memory: boolean;
            /**
             * @description The `memory` switch of a person who has not set it.
             * @default true
             */
            default_memory: boolean;
            /**
             * @description The `learning` switch of a person who has not set it.
             * @default true
             */
            default_learning: boolean;
            /**
             * @description The time zone of a person who has not set one, as an IANA name.
             * @default UTC
             * @example Europe/Lisbon
             */
            time_zone: string;
            /**
             * @description `shadow` only makes candidates. `automatic` also activates what passes every check.
             * @default disabled
             * @enum {string}
             */
            learning: "disabled" | "shadow" | "automatic";
            /**
             * @description In the mode `automatic`, each of the person's messages also becomes an episode.
             * @default false
             */
            keep_conversations: boolean;
            /**
             * @description So does each of the assistant's, and a language model is shown the one that a message answers.
             * @default false
             */
            keep_replies: boolean;
            /**
             * @description In the mode `automatic`, the built-in proposer activates what it is sure of.
             * @default true
             */
            builtin_activates: boolean;
            /**
             * @description In the mode `automatic`, a learned change supersedes an `automatic` memory at once. With `review` it waits.
             * @default automatic
             * @enum {string}
             */
            corrections: "automatic" | "review";
            /**
             * @description What learning may never activate, such as "health". It waits for a person instead.
             * @default []
             */
            review_topics: string[];
            /**
             * @description Once they are spent, learning waits for the next day in UTC.
             * @default 10000
             */
            model_calls_per_day: number;
            /** @default 30 */
            source_days: number;
            /** @default 30 */
            candidate_days: number;
            /**
             * @description `equal` merges memories that say the same. `propose` also makes candidates of those that nearly do.
             * @default propose
             * @enum {string}
             */
            merging: "off" | "equal" | "propose";
            /**
             * @description A thread of this many episodes is summarised, if there is a model and `learning` is `automatic`. Null: never.
             * @default 20
             */
            summary_episodes: number | null;
            /** @description A memory fades once it has not been written, said again or used for this long. */
            fade_days: number | null;
            /** @description Past this many active memories in an account, those idle for longest fade. */
            max_memories: number | null;
            /** @description A memory is deleted once it has been faded or expired for this long. */
            delete_days: number | null;
            /**
             * @description By kind, such as `{"episode": 30}`: a memory is deleted this long after it was said or stored, used or not.
             * @default {}
             */
            max_age_days: {
                [key: string]: number;
            };
            /**
             * @description `encrypted` vectors are shredded with their text. `masked` ones stay in backups, and pgvector can search them.
             * @default encrypted
             * @enum {string}
             */
            vectors: "encrypted" | "masked";
            /**
             * @description What a research run may see.
             * @default [
             *       "preference",
             *       "response_constraint",
             *       "fact",
             *       "episode",
             *       "summary"
             *     ]
             */
            research_kinds: components["schemas"]["Kind"][];
            /**
             * @description What a direct run may see.
             * @default [
             *       "response_constraint",
             *       "preference",
             *       "fact"
             *     ]
             */
            direct_kinds: components["schemas"]["Kind"][];
            /**
             * @description The characters of a context whose request names no budget.
             * @default 4000
             */
            context_budget: number;
            /**
             * @description A larger budget is cut to this.
             * @default 32000
             */
            max_context_budget: number;
            /**
             * @description Room that is left goes to the next best memories, but for sensitive topics that the request does not touch.
             * @default true
             */
            context_fill: boolean;
            /**
             * @description The most preferences that a context carries whatever its query.
             * @default 12
             */
            profile_preferences: number;
            /**
             * @description The most memories that a query adds to a context, or that `search_memory` returns.
             * @default 10
             */
            search_results: number;
            /**
             * @description A memory that scores less for the query is left out of both. 0 keeps the nearest, related or not.
             * @default 0.18
             */
            min_score: number;
            /**
             * @description `intent` turns quotes off, for agents that read untrusted text.
             * @default quote
             * @enum {string}
             */
            tool_writes: "quote" | "intent";
            /**
             * @description How many commits one run may make on the strength of a quote.
             * @default 3
             */
            quoted_commits: number;
            /** @default 3600 */
            run_seconds: number;
            /** @default 900 */
            token_seconds: number;
            /**
             * @description What the person's page calls the application.
             * @default
             */
            application_name: string;
            /**
             * @description Where the person's page leads back to: an http or https address.
             * @default
             */
            application_url: string;
            /**
             * @description False takes "Erase everything" off the person's page.
             * @default true
             */
            self_erasure: boolean;
            /**
             * @description False keeps links to the person's page from MCP clients and runs' tools, whose models could open them.
             * @default true
             */
            mcp_links: boolean;
            /**
             * @description How long a link to the person's page may wait to be opened.
             * @default 900
             */
            portal_link_seconds: number;
            name: string;
            /** @description Says so if `learning` is `automatic` and nothing can be activated. */
            warnings: string[];
        };
        NamespaceDetail: {
            name: string;
            /** @enum {string} */
            status: "active" | "erasing" | "erased";
            /** Format: date-time */
            created_at: string;
            /** @description When its erasure began. */
            erased_at: string | null;
            /** @description How many it has had, erased ones included. */
            accounts: number;
            policy: components["schemas"]["Policy"];
            warnings: string[];
        };
        NamespaceErasurePreview: {
            namespace: string;
            accounts: components["schemas"]["AccountsErased"];
            /** @description Empty while the erasure runs. */
            stores: components["schemas"]["Store"][];
            kept: string[];
            outside: string[];
            /** @constant */
            dry_run: true;
        };
        NamespaceErasureRequest: {
            /** @description Such as a ticket number. It stays readable in the report. That of a repeated request is not kept. */
            reference?: string | null;
            /**
             * @description Only count what would go.
             * @default false
             */
            dry_run?: boolean;
        };
        NamespaceInfo: {
            name: string;
            /** @enum {string} */
            status: "active" | "erasing" | "erased";
            /** Format: date-time */
            created_at: string;
            /** @description When its erasure began. */
            erased_at: string | null;
        };
        NamespacePage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["NamespaceInfo"][];
        };
        NamespaceReport: {
            namespace: string;
            accounts: components["schemas"]["AccountsErased"];
            /** @description Empty while the erasure runs. */
            stores: components["schemas"]["Store"][];
            kept: string[];
            outside: string[];
            format: number;
            /** @constant */
            type: "namespace_erasure";
            /** Format: uuid */
            id: string;
            status: components["schemas"]["ErasureStatus"];
            reference: string | null;
            requested_by: string;
            /** Format: date-time */
            requested_at: string;
            finished_at: string | null;
            checked: string[];
            signature: components["schemas"]["Signature"] | null;
        };
        NamespaceReportOrPreview: components["schemas"]["NamespaceReport"] | components["schemas"]["NamespaceErasurePreview"];
        NewInvitation: {
            /** @enum {string} */
            role: "viewer" | "reviewer" | "privacy" | "admin";
            /**
             * @description Whom it is for, to tell the open links apart.
             * @default
             */
            label?: string;
        };
        NewKey: {
            /**
             * @description What it is for. It is stored as it is, so keep personal data out of it.
             * @default
             */
            name?: string;
            /**
             * @default [
             *       "read",
             *       "write"
             *     ]
             */
            scopes?: components["schemas"]["Scope"][];
            /** @description Binds the key to this one account. */
            account?: string | null;
            /**
             * @description The shared accounts that a bound key may read beside its own.
             * @default []
             */
            shared?: string[];
            /** @description A time, or its last day in UTC. By default it expires with the key that makes it. */
            expires_at?: (string | Date) | null;
        };
        NewNamespace: {
            /** @description Up to 64 letters, digits, dots, dashes and underscores. It never changes. */
            name: string;
            /**
             * @description The fields that differ from the defaults.
             * @default {
             *       "memory": true,
             *       "default_memory": true,
             *       "default_learning": true,
             *       "time_zone": "UTC",
             *       "learning": "disabled",
             *       "keep_conversations": false,
             *       "keep_replies": false,
             *       "builtin_activates": true,
             *       "corrections": "automatic",
             *       "review_topics": [],
             *       "model_calls_per_day": 10000,
             *       "source_days": 30,
             *       "candidate_days": 30,
             *       "merging": "propose",
             *       "summary_episodes": 20,
             *       "fade_days": null,
             *       "max_memories": null,
             *       "delete_days": null,
             *       "max_age_days": {},
             *       "vectors": "encrypted",
             *       "research_kinds": [
             *         "preference",
             *         "response_constraint",
             *         "fact",
             *         "episode",
             *         "summary"
             *       ],
             *       "direct_kinds": [
             *         "response_constraint",
             *         "preference",
             *         "fact"
             *       ],
             *       "context_budget": 4000,
             *       "max_context_budget": 32000,
             *       "context_fill": true,
             *       "profile_preferences": 12,
             *       "search_results": 10,
             *       "min_score": 0.18,
             *       "tool_writes": "quote",
             *       "quoted_commits": 3,
             *       "run_seconds": 3600,
             *       "token_seconds": 900,
             *       "application_name": "",
             *       "application_url": "",
             *       "self_erasure": true,
             *       "mcp_links": true,
             *       "portal_link_seconds": 900
             *     }
             */
            policy?: components["schemas"]["Policy"];
        };
        NewSearch: {
            /** @description A name or an identifier, such as an email address or a phone number. */
            text: string;
        };
        NewSource: {
            messages: components["schemas"]["Message"][];
            /** @description When it was said, against which "next Friday" is read. By default, now. A message may have its own. */
            observed_at?: (string | Date) | null;
            thread?: string | null;
            /** @description Put on all that is learned from it. */
            labels?: string[] | null;
            /** @description Likewise. It is kept with each message, so that it goes when the message does. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
        };
        NewWebhook: {
            url: string;
            /**
             * @default [
             *       "memory.forgotten",
             *       "memory.corrected",
             *       "candidate.waiting",
             *       "erasure.verified"
             *     ]
             */
            events?: components["schemas"]["EventType"][];
        };
        NextCall: {
            /** @description Usually the person's message. With null the context is the profile alone, and nothing is embedded. */
            query?: string | null;
            /** @description In characters, frame included. By default the namespace's `context_budget`, which is 4,000. */
            budget?: number | null;
            /** @description What "yesterday" or "last March" in the query is counted from. By default, now. */
            asked_at?: (string | Date) | null;
            /**
             * @description Also say why each memory is in, and why the nearest others are not.
             * @default false
             */
            explain?: boolean;
            /**
             * @description What the model is about to be sent, as the `items` of a projection.
             * @default []
             */
            history?: components["schemas"]["ProjectedItem"][];
            /**
             * @description Each a memory's id, a dot and a revision's number: the short way to ask about all that a history drew on.
             * @default []
             */
            revisions?: string[];
            /** @description The id of the context that the host has. Without one, or if it went stale, another is built for `query`. */
            context?: string | null;
            /**
             * @description The `context` of each of this run's searches in the history. Those that are not outdated are dispatched too.
             * @default []
             */
            searches?: string[];
        };
        Note: {
            /** @description For a memory of a shared account it is `read-only`, which no commit takes. */
            target: string;
            /** @description Only for a memory of a shared account. */
            account?: string | null;
            text: string;
            kind: components["schemas"]["Kind"];
            trust: components["schemas"]["Trust"];
            /** Format: date-time */
            observed_at: string;
            valid_from: string | null;
            valid_until: string | null;
        };
        OpenedRun: {
            /** Format: uuid */
            id: string;
            /** Format: uuid */
            account_ref: string;
            mode: components["schemas"]["Mode"];
            /** @enum {string} */
            status: "open" | "answered" | "failed" | "expired";
            /** @enum {string} */
            memory: "granted" | "denied";
            /** @description Whether to offer the model its tools. */
            tools: boolean;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            expires_at: string;
            /** @description For the tools, and nothing else. */
            token: string;
            /** Format: date-time */
            token_expires_at: string;
            replayed: boolean;
        };
        Opening: {
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description `research` has a context and the tools, `direct` a context alone, and `temporary` no memory at all. */
            mode: components["schemas"]["Mode"];
            /** @description What the person said in this turn, for the model to quote. It is dropped when the run ends. */
            user_message?: string | null;
            thread?: string | null;
            /** @description Put on all that the run writes. */
            labels?: string[] | null;
            /** @description The run reads only memories that have all of these. */
            read_labels?: string[] | null;
            /**
             * @description With `read_labels`: it also reads the memories that have no label at all.
             * @default false
             */
            read_unlabelled?: boolean;
            /**
             * @description Shared accounts to read as well. The run never writes to them.
             * @default []
             */
            shared?: string[];
        };
        /** @description One revision of a memory that another was derived from. */
        Part: {
            /** Format: uuid */
            memory: string;
            revision: number;
        };
        PatchedNamespaceChange: {
            /** @description The fields to set. The others are kept. */
            policy: components["schemas"]["Policy"];
        };
        PatchedNewRole: {
            /** @enum {string} */
            role: "viewer" | "reviewer" | "privacy" | "admin";
        };
        PatchedPolicy: {
            /**
             * @description False denies memory to every run.
             * @default true
             */
            memory?: boolean;
            /**
             * @description The `memory` switch of a person who has not set it.
             * @default true
             */
            default_memory?: boolean;
            /**
             * @description The `learning` switch of a person who has not set it.
             * @default true
             */
            default_learning?: boolean;
            /**
             * @description The time zone of a person who has not set one, as an IANA name.
             * @default UTC
             * @example Europe/Lisbon
             */
            time_zone?: string;
            /**
             * @description `shadow` only makes candidates. `automatic` also activates what passes every check.
             * @default disabled
             * @enum {string}
             */
            learning?: "disabled" | "shadow" | "automatic";
            /**
             * @description In the mode `automatic`, each of the person's messages also becomes an episode.
             * @default false
             */
            keep_conversations?: boolean;
            /**
             * @description So does each of the assistant's, and a language model is shown the one that a message answers.
             * @default false
             */
            keep_replies?: boolean;
            /**
             * @description In the mode `automatic`, the built-in proposer activates what it is sure of.
             * @default true
             */
            builtin_activates?: boolean;
            /**
             * @description In the mode `automatic`, a learned change supersedes an `automatic` memory at once. With `review` it waits.
             * @default automatic
             * @enum {string}
             */
            corrections?: "automatic" | "review";
            /**
             * @description What learning may never activate, such as "health". It waits for a person instead.
             * @default []
             */
            review_topics?: string[];
            /**
             * @description Once they are spent, learning waits for the next day in UTC.
             * @default 10000
             */
            model_calls_per_day?: number;
            /** @default 30 */
            source_days?: number;
            /** @default 30 */
            candidate_days?: number;
            /**
             * @description `equal` merges memories that say the same. `propose` also makes candidates of those that nearly do.
             * @default propose
             * @enum {string}
             */
            merging?: "off" | "equal" | "propose";
            /**
             * @description A thread of this many episodes is summarised, if there is a model and `learning` is `automatic`. Null: never.
             * @default 20
             */
            summary_episodes?: number | null;
            /** @description A memory fades once it has not been written, said again or used for this long. */
            fade_days?: number | null;
            /** @description Past this many active memories in an account, those idle for longest fade. */
            max_memories?: number | null;
            /** @description A memory is deleted once it has been faded or expired for this long. */
            delete_days?: number | null;
            /**
             * @description By kind, such as `{"episode": 30}`: a memory is deleted this long after it was said or stored, used or not.
             * @default {}
             */
            max_age_days?: {
                [key: string]: number;
            };
            /**
             * @description `encrypted` vectors are shredded with their text. `masked` ones stay in backups, and pgvector can search them.
             * @default encrypted
             * @enum {string}
             */
            vectors?: "encrypted" | "masked";
            /**
             * @description What a research run may see.
             * @default [
             *       "preference",
             *       "response_constraint",
             *       "fact",
             *       "episode",
             *       "summary"
             *     ]
             */
            research_kinds?: components["schemas"]["Kind"][];
            /**
             * @description What a direct run may see.
             * @default [
             *       "response_constraint",
             *       "preference",
             *       "fact"
             *     ]
             */
            direct_kinds?: components["schemas"]["Kind"][];
            /**
             * @description The characters of a context whose request names no budget.
             * @default 4000
             */
            context_budget?: number;
            /**
             * @description A larger budget is cut to this.
             * @default 32000
             */
            max_context_budget?: number;
            /**
             * @description Room that is left goes to the next best memories, but for sensitive topics that the request does not touch.
             * @default true
             */
            context_fill?: boolean;
            /**
             * @description The most preferences that a context carries whatever its query.
             * @default 12
             */
            profile_preferences?: number;
            /**
             * @description The most memories that a query adds to a context, or that `search_memory` returns.
             * @default 10
             */
            search_results?: number;
            /**
             * @description A memory that scores less for the query is left out of both. 0 keeps the nearest, related or not.
             * @default 0.18
             */
            min_score?: number;
            /**
             * @description `intent` turns quotes off, for agents that read untrusted text.
             * @default quote
             * @enum {string}
             */
            tool_writes?: "quote" | "intent";
            /**
             * @description How many commits one run may make on the strength of a quote.
             * @default 3
             */
            quoted_commits?: number;
            /** @default 3600 */
            run_seconds?: number;
            /** @default 900 */
            token_seconds?: number;
            /**
             * @description What the person's page calls the application.
             * @default
             */
            application_name?: string;
            /**
             * @description Where the person's page leads back to: an http or https address.
             * @default
             */
            application_url?: string;
            /**
             * @description False takes "Erase everything" off the person's page.
             * @default true
             */
            self_erasure?: boolean;
            /**
             * @description False keeps links to the person's page from MCP clients and runs' tools, whose models could open them.
             * @default true
             */
            mcp_links?: boolean;
            /**
             * @description How long a link to the person's page may wait to be opened.
             * @default 900
             */
            portal_link_seconds?: number;
        };
        PatchedSwitchChange: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            memory?: boolean | null;
            learning?: boolean | null;
            /** @description An IANA name. Null returns to the policy's. */
            time_zone?: string | null;
            /** @description It holds knowledge, not a person, and may be read beside other accounts. Needs the scope `govern`. */
            shared?: boolean | null;
        };
        PatchedWebhookChange: {
            url?: string | null;
            events?: components["schemas"]["EventType"][] | null;
            /** @description While it is paused, its deliveries wait. */
            paused?: boolean | null;
        };
        PlanPart: {
            counts: {
                [key: string]: number;
            };
            memories: components["schemas"]["ListedMemory"][];
            not_shown: number;
        };
        PlanRequest: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description A name, a subject or a statement, in plain words. */
            about: string;
            /** @default 100 */
            limit?: number;
        };
        Policy: {
            /**
             * @description False denies memory to every run.
             * @default true
             */
            memory?: boolean;
            /**
             * @description The `memory` switch of a person who has not set it.
             * @default true
             */
            default_memory?: boolean;
            /**
             * @description The `learning` switch of a person who has not set it.
             * @default true
             */
            default_learning?: boolean;
            /**
             * @description The time zone of a person who has not set one, as an IANA name.
             * @default UTC
             * @example Europe/Lisbon
             */
            time_zone?: string;
            /**
             * @description `shadow` only makes candidates. `automatic` also activates what passes every check.
             * @default disabled
             * @enum {string}
             */
            learning?: "disabled" | "shadow" | "automatic";
            /**
             * @description In the mode `automatic`, each of the person's messages also becomes an episode.
             * @default false
             */
            keep_conversations?: boolean;
            /**
             * @description So does each of the assistant's, and a language model is shown the one that a message answers.
             * @default false
             */
            keep_replies?: boolean;
            /**
             * @description In the mode `automatic`, the built-in proposer activates what it is sure of.
             * @default true
             */
            builtin_activates?: boolean;
            /**
             * @description In the mode `automatic`, a learned change supersedes an `automatic` memory at once. With `review` it waits.
             * @default automatic
             * @enum {string}
             */
            corrections?: "automatic" | "review";
            /**
             * @description What learning may never activate, such as "health". It waits for a person instead.
             * @default []
             */
            review_topics?: string[];
            /**
             * @description Once they are spent, learning waits for the next day in UTC.
             * @default 10000
             */
            model_calls_per_day?: number;
            /** @default 30 */
            source_days?: number;
            /** @default 30 */
            candidate_days?: number;
            /**
             * @description `equal` merges memories that say the same. `propose` also makes candidates of those that nearly do.
             * @default propose
             * @enum {string}
             */
            merging?: "off" | "equal" | "propose";
            /**
             * @description A thread of this many episodes is summarised, if there is a model and `learning` is `automatic`. Null: never.
             * @default 20
             */
            summary_episodes?: number | null;
            /** @description A memory fades once it has not been written, said again or used for this long. */
            fade_days?: number | null;
            /** @description Past this many active memories in an account, those idle for longest fade. */
            max_memories?: number | null;
            /** @description A memory is deleted once it has been faded or expired for this long. */
            delete_days?: number | null;
            /**
             * @description By kind, such as `{"episode": 30}`: a memory is deleted this long after it was said or stored, used or not.
             * @default {}
             */
            max_age_days?: {
                [key: string]: number;
            };
            /**
             * @description `encrypted` vectors are shredded with their text. `masked` ones stay in backups, and pgvector can search them.
             * @default encrypted
             * @enum {string}
             */
            vectors?: "encrypted" | "masked";
            /**
             * @description What a research run may see.
             * @default [
             *       "preference",
             *       "response_constraint",
             *       "fact",
             *       "episode",
             *       "summary"
             *     ]
             */
            research_kinds?: components["schemas"]["Kind"][];
            /**
             * @description What a direct run may see.
             * @default [
             *       "response_constraint",
             *       "preference",
             *       "fact"
             *     ]
             */
            direct_kinds?: components["schemas"]["Kind"][];
            /**
             * @description The characters of a context whose request names no budget.
             * @default 4000
             */
            context_budget?: number;
            /**
             * @description A larger budget is cut to this.
             * @default 32000
             */
            max_context_budget?: number;
            /**
             * @description Room that is left goes to the next best memories, but for sensitive topics that the request does not touch.
             * @default true
             */
            context_fill?: boolean;
            /**
             * @description The most preferences that a context carries whatever its query.
             * @default 12
             */
            profile_preferences?: number;
            /**
             * @description The most memories that a query adds to a context, or that `search_memory` returns.
             * @default 10
             */
            search_results?: number;
            /**
             * @description A memory that scores less for the query is left out of both. 0 keeps the nearest, related or not.
             * @default 0.18
             */
            min_score?: number;
            /**
             * @description `intent` turns quotes off, for agents that read untrusted text.
             * @default quote
             * @enum {string}
             */
            tool_writes?: "quote" | "intent";
            /**
             * @description How many commits one run may make on the strength of a quote.
             * @default 3
             */
            quoted_commits?: number;
            /** @default 3600 */
            run_seconds?: number;
            /** @default 900 */
            token_seconds?: number;
            /**
             * @description What the person's page calls the application.
             * @default
             */
            application_name?: string;
            /**
             * @description Where the person's page leads back to: an http or https address.
             * @default
             */
            application_url?: string;
            /**
             * @description False takes "Erase everything" off the person's page.
             * @default true
             */
            self_erasure?: boolean;
            /**
             * @description False keeps links to the person's page from MCP clients and runs' tools, whose models could open them.
             * @default true
             */
            mcp_links?: boolean;
            /**
             * @description How long a link to the person's page may wait to be opened.
             * @default 900
             */
            portal_link_seconds?: number;
        };
        PortalLink: {
            /** @description Whoever opens it first can read, change and erase the account. Give it to the person alone. */
            url: string;
            /** Format: date-time */
            expires_at: string;
        };
        PreparedCall: {
            keep: string[];
            drop: string[];
            /** @description Null if the one that the request named still stands. */
            context: components["schemas"]["Context"] | null;
            /** @description Those of the request's `revisions` that this run could not be given now. */
            outdated: string[];
            /** @description The revisions that had not reached the model in this run before. */
            counted: number;
        };
        /**
         * @description RFC 9457 problem details.
         * @example {
         *       "code": "invalid",
         *       "detail": "text: this field is required.",
         *       "status": 422,
         *       "type": "urn:keepwell:problem:invalid"
         *     }
         */
        Problem: {
            type: string;
            title: string;
            status: number;
            code: string;
            /** @description Names the field and the cause. */
            detail: string;
            /** @description With a conflict. */
            receipt?: components["schemas"]["Receipt"] | null;
            /** @description In a batch, the key of the commit. */
            key?: string | null;
        };
        Projected: {
            keep: string[];
            drop: string[];
        };
        ProjectedItem: {
            /** @description The host's own name for a message or a part of one. */
            id: string;
            depends_on: components["schemas"]["Part"][];
            /** @description The text of an earlier message of the person's. It is dropped if a forget took one of its sentences. */
            said?: string | null;
        };
        Projection: {
            items: components["schemas"]["ProjectedItem"][];
        };
        Proposal: {
            /**
             * @description `defer` holds it for a person, whatever the namespace's mode.
             * @enum {string}
             */
            decision: "save" | "defer" | "discard";
            /** @default  */
            text?: string;
            /**
             * @default preference
             * @enum {string}
             */
            kind?: "preference" | "response_constraint" | "fact" | "episode";
            /**
             * @description A sentence, or at least three words in a row, of one of the person's messages.
             * @default
             */
            quote?: string;
            /** @description The memory that it contradicts. An id alone means its current revision. */
            replaces?: components["schemas"]["Part"] | string | null;
            valid_from?: (string | Date) | null;
            valid_until?: (string | Date) | null;
        };
        ProposalOutcome: {
            /** @enum {string} */
            outcome: "activated" | "held" | "folded" | "discarded";
            reason: string | null;
            memory?: string | null;
            /** @description The memory that this one ended. */
            superseded?: string | null;
            candidate?: string | null;
        };
        ProposerCounts: {
            /** @description The sum of `activated`, `held`, `folded` and `discarded`. */
            proposed: number;
            activated: number;
            held: number;
            folded: number;
            discarded: number;
            accepted: number;
            rejected: number;
            /** @description Activated in the period, and forgotten since. */
            forgotten: number;
            /** @description Activated in the period, and removed since by an operator or by retention. */
            withdrawn: number;
            discarded_by_reason: {
                [key: string]: number;
            };
            held_by_reason: {
                [key: string]: number;
            };
            proposer: string;
        };
        QuotedChange: {
            /** @enum {string} */
            action: "save" | "replace" | "supersede" | "retract" | "forget";
            text?: string | null;
            kind?: ("preference" | "response_constraint" | "fact" | "episode") | null;
            valid_until?: (string | Date) | null;
            target?: string | null;
            quote?: string | null;
        };
        QuotedForgetting: {
            /** @description The subject, to see what would go. */
            about?: string | null;
            /** @description To forget it. `about` is then ignored. */
            plan?: string | null;
            /** @default [] */
            add?: number[];
            /** @default [] */
            spare?: number[];
            quote?: string | null;
        };
        /** @enum {string} */
        Reason: "constraint" | "pinned" | "vital" | "basic" | "match" | "preference" | "next_best" | "no_room" | "sensitive" | "unreadable" | "not_a_match";
        Reasoned: {
            /** Format: uuid */
            memory: string;
            revision: number;
            /** @description Only in a run that reads shared accounts. */
            account?: string | null;
            reason: components["schemas"]["Reason"];
            /** @description The reason in plain words. */
            why: string;
            /** @description For the query, if there was one. */
            score: number | null;
            topics: components["schemas"]["Topic"][];
        };
        Recall: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            query: string;
            /** @default 10 */
            limit?: number;
            /** @description Any of these. */
            kinds?: components["schemas"]["Kind"][] | null;
            /** @description All of these. */
            labels?: string[] | null;
            /**
             * @description With `labels`: also the memories that have no label at all.
             * @default false
             */
            unlabelled?: boolean;
            /** @description Any of these. */
            topics?: components["schemas"]["Topic"][] | null;
            /** @description Search what was true then. By default, now. */
            valid_at?: (string | Date) | null;
            /** @description What "yesterday" or "last March" in the query is counted from. By default, now. */
            asked_at?: (string | Date) | null;
            /** @description Leave out what scores less. By default the best are returned however poor they are. */
            min_score?: number | null;
            /**
             * @description `keyword` and `vector` use that channel alone, without associations or time.
             * @default hybrid
             * @enum {string}
             */
            mode?: "hybrid" | "keyword" | "vector";
            /** @default false */
            explain?: boolean;
            /**
             * @description Shared accounts to search as well, in one ranking and under the same filters.
             * @default []
             */
            shared?: string[];
        };
        Recalled: {
            results: components["schemas"]["Result"][];
            freshness: components["schemas"]["Freshness"];
            /**
             * @description The channels that were skipped, such as `vector` when the embedder is down or would be late.
             *
             *     `shared` means that a shared account could not be searched in full.
             */
            degraded: string[];
        };
        /**
         * @description A commit's durable answer. It holds no text and never expires.
         * @example {
         *       "account_ref": "5b0f6a52-8f0c-4a53-9a6e-0c2f3d7e81b4",
         *       "action": "save",
         *       "committed_at": "2026-08-25T09:30:00Z",
         *       "current": {
         *         "revision": 1,
         *         "status": "active"
         *       },
         *       "key": "turn-17-save",
         *       "memory": "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70",
         *       "outcome": "saved",
         *       "replayed": false,
         *       "revision": 1
         *     }
         */
        Receipt: {
            key: string;
            /**
             * Format: uuid
             * @description An opaque id of the account, which outlives erasure.
             */
            account_ref: string;
            action: string;
            /** @enum {string} */
            outcome: "saved" | "updated" | "forgotten" | "rejected" | "muted" | "unmuted" | "conflict";
            memory: string | null;
            revision: number | null;
            /** @description False only in the answer to the delivery that made the commit. */
            replayed: boolean;
            /** Format: date-time */
            committed_at: string;
            /** @description How the memory stands now. */
            current: components["schemas"]["Current"] | null;
            /** @description After a conflict, what was out of date: `revision`, `depends_on`, a link's end, `preview`, `plan` or `spare`. */
            field?: string | null;
            /** @description After a decision on a candidate, that candidate. */
            candidate?: string | null;
            /** @description After a supersede, the memory whose window it ended. */
            superseded?: string | null;
            /** @description After a learned change was confirmed, the `automatic` memories that ended with that one. */
            also_superseded?: string[] | null;
            /** @description After a merge, the memory that `memory` now stands for. */
            merged?: string | null;
            /** @description After a conflict with a merged memory, the one that stands for it. */
            merged_into?: string | null;
            /**
             * @description After a forget, the memories that went with it.
             * @default []
             */
            also_forgotten?: string[];
            /**
             * @description After a forget, the kept episodes that lost a sentence, and have a new revision.
             * @default []
             */
            shortened?: string[];
            /** @description After a `forget_about`, its plan. All of the memories that went are in `also_forgotten`. */
            plan?: string | null;
            /** @description After a `forget_about`, how many items of each type went. */
            counts?: {
                [key: string]: number;
            } | null;
            /** @description The mute that a `forget_about` or an import made, or that an `unmute` lifted. */
            mute?: string | null;
            /** @description True after a `forget_about` that a model made without an intent. */
            unconfirmed?: boolean | null;
            /** @description After a conflict over `spare`, the spared items that would have gone with others. */
            inseparable?: string[] | null;
            /**
             * @description After a forget, the remaining memories that say nearly the same, most alike first.
             * @default []
             */
            similar?: string[];
            /** @description In a tool's answer, how many those are, in place of `similar`. */
            look_alikes_remaining?: number | null;
        };
        /** @description Turn a candidate down. Learning will not propose it again. */
        Reject: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "reject";
            /** Format: uuid */
            candidate: string;
        };
        /** @description Turn a candidate down. Learning will not propose it again. */
        RejectItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "reject";
            /** Format: uuid */
            candidate: string;
        };
        Removal: {
            /** Format: uuid */
            id: string;
            /** @description False if there was none of that id, as when the request is a repeat. */
            changed: boolean;
        };
        /** @description The memory was wrong: change the fields that are named and keep the rest. Null clears an optional field. */
        Replace: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "replace";
            /** Format: uuid */
            memory: string;
            revision: number;
            text?: string | null;
            kind?: components["schemas"]["Kind"] | null;
            trust?: ("explicit" | "automatic") | null;
            labels?: string[] | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            valid_from?: (string | Date) | null;
            valid_until?: (string | Date) | null;
            observed_at?: (string | Date) | null;
            thread?: string | null;
            depends_on?: components["schemas"]["Part"][] | null;
            pinned?: boolean | null;
            /** @description Only an episode has one, so a change to another kind clears it. */
            role?: components["schemas"]["Role"] | null;
        };
        /** @description The memory was wrong: change the fields that are named and keep the rest. Null clears an optional field. */
        ReplaceItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "replace";
            /** Format: uuid */
            memory: string;
            revision: number;
            text?: string | null;
            kind?: components["schemas"]["Kind"] | null;
            trust?: ("explicit" | "automatic") | null;
            labels?: string[] | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            valid_from?: (string | Date) | null;
            valid_until?: (string | Date) | null;
            observed_at?: (string | Date) | null;
            thread?: string | null;
            depends_on?: components["schemas"]["Part"][] | null;
            pinned?: boolean | null;
            /** @description Only an episode has one, so a change to another kind clears it. */
            role?: components["schemas"]["Role"] | null;
        };
        Report: {
            format: number;
            /** Format: uuid */
            id: string;
            status: components["schemas"]["ErasureStatus"];
            namespace: string;
            /** Format: uuid */
            account_ref: string;
            generation: number;
            sealed: boolean;
            reference: string | null;
            requested_by: string;
            /** Format: date-time */
            requested_at: string;
            finished_at: string | null;
            stores: components["schemas"]["Store"][];
            /** @description `masked` if the account ever had masked vectors. Null if it held nothing, and missing in a report of 0.1.0. */
            vectors?: ("encrypted" | "masked") | null;
            checked: string[];
            /** @description The content-free stubs that stay. */
            kept: string[];
            /** @description What an erasure cannot reach. */
            outside: string[];
            signature: components["schemas"]["Signature"] | null;
        };
        ReportOrPreview: components["schemas"]["Report"] | components["schemas"]["ErasurePreview"];
        ReportPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["Report"][];
        };
        Resent: {
            pending: number;
        };
        /**
         * @example {
         *       "account": "ada",
         *       "created_at": "2026-08-25T09:30:00Z",
         *       "depends_on": [],
         *       "disputed": false,
         *       "id": "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70",
         *       "kind": "fact",
         *       "labels": [
         *         "hobby"
         *       ],
         *       "last_used_at": null,
         *       "merged_into": null,
         *       "metadata": {},
         *       "observed_at": null,
         *       "pinned": false,
         *       "revision": 1,
         *       "role": null,
         *       "score": 0.87,
         *       "status": "active",
         *       "text": "Keeps bees",
         *       "thread": null,
         *       "topics": [
         *         "hobbies"
         *       ],
         *       "trust": "explicit",
         *       "updated_at": "2026-08-25T09:30:00Z",
         *       "uses": 0,
         *       "valid_from": null,
         *       "valid_until": null
         *     }
         */
        Result: {
            /** Format: uuid */
            id: string;
            revision: number;
            text: string;
            kind: components["schemas"]["Kind"];
            trust: components["schemas"]["Trust"];
            status: components["schemas"]["Status"];
            /** @description A correction of it waits for a person, so it may be out of date. */
            disputed: boolean;
            /** @description It is in every context that may see it, and never fades. */
            pinned: boolean;
            /** @description Who said an episode, if that is known. */
            role: components["schemas"]["Role"] | null;
            /** @description What Keepwell takes it to be about, the likeliest first. */
            topics: components["schemas"]["Topic"][];
            labels: string[];
            metadata: {
                [key: string]: unknown;
            };
            valid_from: string | null;
            valid_until: string | null;
            observed_at: string | null;
            thread: string | null;
            depends_on: components["schemas"]["Part"][];
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
            /** @description The runs in which it reached a model. */
            uses: number;
            last_used_at: string | null;
            /** @description The memory that stands for this one, if it is merged. */
            merged_into: string | null;
            /** @description The one that was asked about, or a shared one. */
            account: string;
            score: number;
            /** @description If asked for: `signals`, what each added to the score, and `path`, the steps (`memory`, `via`) to it. */
            explain?: {
                [key: string]: unknown;
            } | null;
        };
        /**
         * @description Undo the latest correction, by appending a revision that says what the one before it said.
         *
         *     On a learned memory that superseded another and is unchanged since, it undoes that: the old one holds
         *     again, and this one ends.
         */
        Retract: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "retract";
            /** Format: uuid */
            memory: string;
            revision: number;
        };
        /**
         * @description Undo the latest correction, by appending a revision that says what the one before it said.
         *
         *     On a learned memory that superseded another and is unchanged since, it undoes that: the old one holds
         *     again, and this one ends.
         */
        RetractItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "retract";
            /** Format: uuid */
            memory: string;
            revision: number;
        };
        /**
         * @description `status` is the memory's as it stands now, and `updated_at` is when this revision was made.
         * @example {
         *       "created_at": "2026-08-25T09:30:00Z",
         *       "depends_on": [],
         *       "disputed": false,
         *       "id": "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70",
         *       "kind": "fact",
         *       "labels": [
         *         "hobby"
         *       ],
         *       "last_used_at": null,
         *       "merged_into": null,
         *       "metadata": {},
         *       "observed_at": null,
         *       "pinned": false,
         *       "replaced_at": null,
         *       "revision": 1,
         *       "role": null,
         *       "status": "active",
         *       "text": "Keeps bees",
         *       "thread": null,
         *       "topics": [
         *         "hobbies"
         *       ],
         *       "trust": "explicit",
         *       "updated_at": "2026-08-25T09:30:00Z",
         *       "uses": 0,
         *       "valid_from": null,
         *       "valid_until": null
         *     }
         */
        Revision: {
            /** Format: uuid */
            id: string;
            revision: number;
            text: string;
            kind: components["schemas"]["Kind"];
            trust: components["schemas"]["Trust"];
            status: components["schemas"]["Status"];
            /** @description A correction of it waits for a person, so it may be out of date. */
            disputed: boolean;
            /** @description It is in every context that may see it, and never fades. */
            pinned: boolean;
            /** @description Who said an episode, if that is known. */
            role: components["schemas"]["Role"] | null;
            /** @description What Keepwell takes it to be about, the likeliest first. */
            topics: components["schemas"]["Topic"][];
            labels: string[];
            metadata: {
                [key: string]: unknown;
            };
            valid_from: string | null;
            valid_until: string | null;
            observed_at: string | null;
            thread: string | null;
            depends_on: components["schemas"]["Part"][];
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
            /** @description The runs in which it reached a model. */
            uses: number;
            last_used_at: string | null;
            /** @description The memory that stands for this one, if it is merged. */
            merged_into: string | null;
            replaced_at: string | null;
        };
        RevisionPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["Revision"][];
        };
        /** @description Bring a faded memory back, and start its time under the retention policy afresh. */
        Revive: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "revive";
            /** Format: uuid */
            memory: string;
            revision: number;
        };
        /** @description Bring a faded memory back, and start its time under the retention policy afresh. */
        ReviveItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "revive";
            /** Format: uuid */
            memory: string;
            revision: number;
        };
        /**
         * @description Who said an episode.
         * @enum {string}
         */
        Role: "user" | "assistant";
        RunRecord: {
            /** Format: uuid */
            id: string;
            /** Format: uuid */
            account_ref: string;
            mode: components["schemas"]["Mode"];
            /** @enum {string} */
            status: "open" | "answered" | "failed" | "expired";
            /** @enum {string} */
            memory: "granted" | "denied";
            /** @description Whether to offer the model its tools. */
            tools: boolean;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            expires_at: string;
            /** @description Of the commits that the run's model made, in order. */
            receipts: components["schemas"]["Receipt"][];
            /** @description The revisions that reached the model, less any that were forgotten since. */
            dispatched: components["schemas"]["NamedPart"][];
        };
        /** @description Remember something. Saying what an active memory already says answers with that memory. */
        Save: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "save";
            text: string;
            /** @description `automatic` if a model inferred it. Such a write never brings back a forgotten value. */
            trust?: ("explicit" | "automatic") | null;
            labels?: string[] | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            valid_from?: (string | Date) | null;
            /** @description Exclusive. A bare date means the end of that day in UTC. */
            valid_until?: (string | Date) | null;
            /** @description When it was said. */
            observed_at?: (string | Date) | null;
            /** @description Groups the episodes of one conversation. */
            thread?: string | null;
            /** @description What the text was derived from. Correcting a part makes this memory stale, and forgetting one forgets it. */
            depends_on?: components["schemas"]["Part"][] | null;
            /** @description It is in every context that may see it, and never fades. What supersedes a pinned memory is pinned by default. */
            pinned?: boolean | null;
            /** @description Who said it. Only an episode has one. */
            role?: components["schemas"]["Role"] | null;
            /** @default preference */
            kind?: components["schemas"]["Kind"];
        };
        /** @description Remember something. Saying what an active memory already says answers with that memory. */
        SaveItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "save";
            text: string;
            /** @description `automatic` if a model inferred it. Such a write never brings back a forgotten value. */
            trust?: ("explicit" | "automatic") | null;
            labels?: string[] | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            valid_from?: (string | Date) | null;
            /** @description Exclusive. A bare date means the end of that day in UTC. */
            valid_until?: (string | Date) | null;
            /** @description When it was said. */
            observed_at?: (string | Date) | null;
            /** @description Groups the episodes of one conversation. */
            thread?: string | null;
            /** @description What the text was derived from. Correcting a part makes this memory stale, and forgetting one forgets it. */
            depends_on?: components["schemas"]["Part"][] | null;
            /** @description It is in every context that may see it, and never fades. What supersedes a pinned memory is pinned by default. */
            pinned?: boolean | null;
            /** @description Who said it. Only an episode has one. */
            role?: components["schemas"]["Role"] | null;
            /** @default preference */
            kind?: components["schemas"]["Kind"];
        };
        /** @enum {string} */
        Scope: "read" | "write" | "govern";
        Search: {
            query: string;
        };
        SearchInfo: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            /** Format: uuid */
            id: string;
            /** @description `failed` while its job is dead. */
            status: components["schemas"]["SearchStatus"];
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            expires_at: string;
            accounts: number;
            accounts_done: number;
            /** @description What has been found so far, and is still held. A page may be short, or empty, and have a `next`. */
            results: components["schemas"]["SearchResult"][];
            /** @description The first 500 of the accounts that could not be read, in whole or in part. They may hold the words. */
            not_searched: components["schemas"]["SkippedAccount"][];
            not_searched_total: number;
        };
        SearchResult: {
            /** @description Null if Keepwell holds no name for it, as after an erasure. */
            account: string | null;
            /** Format: uuid */
            account_ref: string;
            /** @description Its type in the account's export, such as `revision`, `candidate`, `source_message` or `account`. */
            record: string;
            /** @description Its `id` there. */
            id: string;
            memory: string | null;
            revision: number | null;
            /** @description Those that hold the words, such as `text`, `labels` or `metadata`. */
            fields: string[];
        };
        /** @enum {string} */
        SearchStatus: "running" | "done" | "failed";
        /** @description Give the model `status` and `results`. `context` and `items` are for the host to dispatch and project. */
        Searched: {
            /** @enum {string} */
            status: "found" | "nothing_found" | "partial";
            results: components["schemas"]["Note"][];
            degraded: string[];
            context: string;
            items: components["schemas"]["Part"][];
        };
        SettledJob: {
            /** Format: uuid */
            id: string;
            kind: string;
            state: components["schemas"]["JobState"];
            queue: string;
            account_ref: string | null;
            attempts: number;
            /** @description Why it last stopped short. */
            cause: string;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            due_at: string;
            finished_at: string | null;
            /** @description False if the job was not dead, as when the request is a repeat. */
            changed: boolean;
        };
        ShreddedKeys: {
            /** @description The keys of this forget's rows that were read back as gone. A row in format 1 has none of its own. */
            destroyed: number;
            /** @description The keys that the vault still yields, of any row that the account had lost by then. */
            remaining: number;
            /** @description The keyring's files of which a versioned bucket refuses to delete old versions. */
            files_with_old_versions: number;
        };
        ShreddedRows: {
            name: string;
            count: number;
        };
        Signature: {
            /** @constant */
            algorithm: "Ed25519";
            key_id: string;
            /** @description 32 bytes in base64. */
            public_key: string;
            /** @description In base64, over the report without `signature` in the canonical form of RFC 8785. */
            value: string;
        };
        SigningKey: {
            /** @constant */
            algorithm: "Ed25519";
            key_id: string;
            /** @description 32 bytes in base64. */
            public_key: string;
        };
        SigningKeyPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["SigningKey"][];
        };
        /** @enum {string} */
        SkipReason: "fenced" | "erasing" | "unreadable";
        SkippedAccount: {
            /** Format: uuid */
            account_ref: string;
            reason: components["schemas"]["SkipReason"];
        };
        Source: {
            /** Format: uuid */
            id: string;
            /** Format: uuid */
            account_ref: string;
            /** @description `done` with nothing proposed means that there was nothing to learn. An unusable reply is never `done`. */
            status: components["schemas"]["SourceStatus"];
            /**
             * @description Why it is skipped, cancelled, dead or delayed. `lost` means that it expired before it was learned from, and
             *     `unreadable_language` that the built-in proposer could not read one of its messages.
             */
            reason: string | null;
            counts: components["schemas"]["SourceCounts"];
            /** @description One for each proposal, in order. */
            outcomes: components["schemas"]["ProposalOutcome"][];
            proposer: string | null;
            run: string | null;
            thread: string | null;
            labels: string[];
            /** Format: date-time */
            observed_at: string;
            /** Format: date-time */
            created_at: string;
            /** @description When its messages will be deleted. Null once none is kept. */
            expires_at: string | null;
        };
        SourceCounts: {
            /** @description The person's messages that were kept. */
            messages: number;
            /** @description Those left out because they were sent before, forgotten, or said while off or before an erasure. */
            repeated: number;
            /** @description The messages and replies that became episodes. */
            episodes: number;
            proposed: number;
            activated: number;
            held: number;
            folded: number;
            discarded: number;
        };
        SourcePage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["Source"][];
        };
        SourceStanding: {
            pending: number;
            /** @description They expired before they were learned from. */
            lost: number;
        };
        /** @enum {string} */
        SourceStatus: "pending" | "done" | "skipped" | "dead" | "cancelled";
        StartedTurn: {
            keep: string[];
            drop: string[];
            /** @description Null if the key names a run that is over. All of the history is then dropped. */
            context: components["schemas"]["Context"] | null;
            /** @description Those of the request's `revisions` that this run could not be given now. */
            outdated: string[];
            /** @description The revisions that had not reached the model in this run before. */
            counted: number;
            run: components["schemas"]["OpenedRun"];
        };
        /** @enum {string} */
        Status: "active" | "scheduled" | "expired" | "faded" | "stale" | "merged";
        Store: {
            name: string;
            removed: number;
            /** @description Null until the store has been read again. */
            remaining: number | null;
        };
        /** @description Things changed: save a new memory, and end the old one's window where the new one starts (by default, now). */
        Supersede: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "supersede";
            text: string;
            /** @description `automatic` if a model inferred it. Such a write never brings back a forgotten value. */
            trust?: ("explicit" | "automatic") | null;
            labels?: string[] | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            valid_from?: (string | Date) | null;
            /** @description Exclusive. A bare date means the end of that day in UTC. */
            valid_until?: (string | Date) | null;
            /** @description When it was said. */
            observed_at?: (string | Date) | null;
            /** @description Groups the episodes of one conversation. */
            thread?: string | null;
            /** @description What the text was derived from. Correcting a part makes this memory stale, and forgetting one forgets it. */
            depends_on?: components["schemas"]["Part"][] | null;
            /** @description It is in every context that may see it, and never fades. What supersedes a pinned memory is pinned by default. */
            pinned?: boolean | null;
            /** @description Who said it. Only an episode has one. */
            role?: components["schemas"]["Role"] | null;
            /** Format: uuid */
            memory: string;
            revision: number;
            /** @description By default, the kind of the memory that it supersedes. */
            kind?: components["schemas"]["Kind"] | null;
        };
        /** @description Things changed: save a new memory, and end the old one's window where the new one starts (by default, now). */
        SupersedeItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "supersede";
            text: string;
            /** @description `automatic` if a model inferred it. Such a write never brings back a forgotten value. */
            trust?: ("explicit" | "automatic") | null;
            labels?: string[] | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            valid_from?: (string | Date) | null;
            /** @description Exclusive. A bare date means the end of that day in UTC. */
            valid_until?: (string | Date) | null;
            /** @description When it was said. */
            observed_at?: (string | Date) | null;
            /** @description Groups the episodes of one conversation. */
            thread?: string | null;
            /** @description What the text was derived from. Correcting a part makes this memory stale, and forgetting one forgets it. */
            depends_on?: components["schemas"]["Part"][] | null;
            /** @description It is in every context that may see it, and never fades. What supersedes a pinned memory is pinned by default. */
            pinned?: boolean | null;
            /** @description Who said it. Only an episode has one. */
            role?: components["schemas"]["Role"] | null;
            /** Format: uuid */
            memory: string;
            revision: number;
            /** @description By default, the kind of the memory that it supersedes. */
            kind?: components["schemas"]["Kind"] | null;
        };
        Switches: {
            /** Format: uuid */
            account_ref: string;
            /** @description Whether runs are given memory. The namespace's own `memory` can deny it all the same. */
            memory: boolean;
            /** @description Whether conversations may be learned from, where the namespace learns at all. */
            learning: boolean;
            /** @description The person's own, or else the policy's. */
            time_zone: string;
            shared: boolean;
        };
        Tool: {
            name: string;
            description: string;
            /** @description A JSON schema. */
            parameters: {
                [key: string]: unknown;
            };
        };
        /** @description `context`, `items` and `receipt` are for the host. Give the model the rest. */
        ToolForgetting: {
            /** @enum {string} */
            status: "planned" | "nothing_found" | "forgotten" | "needs_confirmation" | "conflict";
            advice?: string | null;
            plan?: string | null;
            going?: components["schemas"]["PlanPart"] | null;
            offered?: components["schemas"]["PlanPart"] | null;
            /** @description Whether the model may forget what is going without an intent. */
            within_limit?: boolean | null;
            /** @description Of what went. */
            counts?: {
                [key: string]: number;
            } | null;
            left?: number | null;
            /** @description To the person's page. */
            link?: string | null;
            context?: string | null;
            /** @default [] */
            items?: components["schemas"]["Part"][];
            receipt?: components["schemas"]["Receipt"] | null;
        };
        ToolPage: {
            /** @description Pass it as `cursor` for the next page. */
            next: string | null;
            results: components["schemas"]["Tool"][];
        };
        /** @enum {string} */
        Topic: "identity" | "home" | "family" | "friends" | "work" | "education" | "money" | "health" | "food" | "fitness" | "travel" | "transport" | "pets" | "hobbies" | "entertainment" | "shopping" | "appearance" | "technology" | "schedule" | "communication" | "beliefs" | "sexuality" | "legal";
        /**
         * @description From lowest to highest.
         * @enum {string}
         */
        Trust: "automatic" | "reviewed" | "confirmed" | "explicit";
        /** @description Lift a mute, and destroy its words. What was forgotten stays forgotten. */
        Unmute: {
            /**
             * @description The account, compared exactly.
             * @example ada
             */
            account: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "unmute";
            /** Format: uuid */
            mute: string;
        };
        /** @description Lift a mute, and destroy its words. What was forgotten stays forgotten. */
        UnmuteItem: {
            key: string;
            /** @description When the caller first made this request. It lets a late delivery be refused, and is no part of its identity. */
            issued_at?: (string | Date) | null;
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            action: "unmute";
            /** Format: uuid */
            mute: string;
        };
        WebhookInfo: {
            /** Format: uuid */
            id: string;
            url: string;
            events: components["schemas"]["EventType"][];
            /** @enum {string} */
            status: "active" | "failing" | "paused";
            /** @description Attempts that failed since the last one that succeeded. */
            failures: number;
            /** Format: date-time */
            created_at: string;
        };
        WebhookPage: {
            results: components["schemas"]["WebhookInfo"][];
            next: null;
        };
        WebhookWithSecret: {
            /** Format: uuid */
            id: string;
            url: string;
            events: components["schemas"]["EventType"][];
            /** @enum {string} */
            status: "active" | "failing" | "paused";
            /** @description Attempts that failed since the last one that succeeded. */
            failures: number;
            /** Format: date-time */
            created_at: string;
            /** @description It cannot be read again. Null for a retry that comes over ten minutes late. */
            secret: string | null;
        };
        Operations: {
            get_account: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                };
                answer: components["schemas"]["Switches"];
            };
            change_account: {
                input: components["schemas"]["PatchedSwitchChange"];
                answer: components["schemas"]["Switches"];
            };
            list_accounts: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                    /** @description Only the shared accounts, or only the others. */
                    shared?: boolean;
                };
                answer: components["schemas"]["AccountsPage"];
            };
            list_audit_events: {
                input: {
                    /** @example ada */
                    account?: string;
                    /** @description The whole reference, or its last 8 characters. */
                    account_ref?: string;
                    action?: string;
                    /** @description One that ends in a colon, such as `key:` or `staff:`, stands for all that start so. */
                    actor?: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                    /** Format: date-time or date */
                    since?: string | Date;
                    /** @description The id of a memory, key, job or the like, or its last 8 characters. */
                    subject?: string;
                    /**
                     * Format: date-time or date
                     * @description A time, which is left out, or a last day in UTC.
                     */
                    until?: string | Date;
                };
                answer: components["schemas"]["AuditPage"];
            };
            list_candidates: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["CandidatePage"];
            };
            propose: {
                input: components["schemas"]["HostProposals"];
                answer: components["schemas"]["Source"] | components["schemas"]["Source"];
            };
            get_certificate: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    key: string;
                };
                answer: components["schemas"]["Certificate"];
            };
            get_certificate_by_id: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Certificate"];
            };
            commit: {
                input: components["schemas"]["Commit"];
                answer: components["schemas"]["Receipt"];
            };
            commit_batch: {
                input: components["schemas"]["Batch"];
                answer: components["schemas"]["BatchResults"];
            };
            list_erasures: {
                input: {
                    /**
                     * @description Without it, those of every account that the key reaches.
                     * @example ada
                     */
                    account?: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["ReportPage"];
            };
            erase: {
                input: components["schemas"]["ErasureRequest"];
                answer: components["schemas"]["ReportOrPreview"] | components["schemas"]["Report"];
            };
            get_erasure: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Report"];
            };
            export: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                };
                answer: components["schemas"]["AccountExport"];
            };
            plan_forget: {
                input: components["schemas"]["PlanRequest"];
                answer: components["schemas"]["ForgetPlan"];
            };
            get_forget_plan: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** Format: uuid */
                    id: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["ForgetPlan"];
            };
            list_forgets: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["ForgetPage"];
            };
            list_invitations: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["InvitationPage"];
            };
            invite_staff: {
                input: components["schemas"]["NewInvitation"];
                answer: components["schemas"]["InvitationLink"];
            };
            cancel_invitation: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Removal"];
            };
            list_jobs: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                    /** @enum {string} */
                    state?: "queued" | "running" | "done" | "dead" | "cancelled";
                };
                answer: components["schemas"]["JobPage"];
            };
            discard_job: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["SettledJob"];
            };
            retry_job: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["SettledJob"];
            };
            list_keys: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["KeyPage"];
            };
            create_key: {
                input: components["schemas"]["NewKey"];
                answer: components["schemas"]["KeyWithSecret"];
            };
            revoke_key: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["KeyInfo"];
            };
            get_learning: {
                input: {
                    /**
                     * @description By default the whole namespace, or the account that the key is bound to.
                     * @example ada
                     */
                    account?: string;
                    /**
                     * @description In UTC, today included.
                     * @default 30
                     */
                    days?: number;
                };
                answer: components["schemas"]["LearningReport"];
            };
            list_memories: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /**
                     * @description Any of these; repeat the parameter for several.
                     * @default []
                     */
                    kind?: ("preference" | "response_constraint" | "fact" | "episode" | "summary")[];
                    /**
                     * Format: date-time or date
                     * @description What was held then, less all that has been forgotten since.
                     */
                    known_at?: string | Date;
                    /**
                     * @description All of these; repeat the parameter for several.
                     * @default []
                     */
                    label?: string[];
                    /** @default 100 */
                    limit?: number;
                    /**
                     * @description Any of these.
                     * @default [
                     *       "active"
                     *     ]
                     */
                    status?: ("active" | "scheduled" | "expired" | "faded" | "stale" | "merged" | "all")[];
                    /**
                     * @description Any of these; repeat the parameter for several.
                     * @default []
                     */
                    topic?: ("identity" | "home" | "family" | "friends" | "work" | "education" | "money" | "health" | "food" | "fitness" | "travel" | "transport" | "pets" | "hobbies" | "entertainment" | "shopping" | "appearance" | "technology" | "schedule" | "communication" | "beliefs" | "sexuality" | "legal")[];
                    /**
                     * @description With `label`: also the memories that have no label at all.
                     * @default false
                     */
                    unlabelled?: boolean;
                    /**
                     * Format: date-time or date
                     * @description What was true then. By default `known_at`, or now.
                     */
                    valid_at?: string | Date;
                };
                answer: components["schemas"]["MemoryPage"];
            };
            get_memory: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["MemoryInFull"];
            };
            preview_forget: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["ForgetPreview"];
            };
            list_revisions: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** Format: uuid */
                    id: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["RevisionPage"];
            };
            list_mutes: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                };
                answer: components["schemas"]["MutedSubjects"];
            };
            get_namespace: {
                input: Record<string, unknown>;
                answer: components["schemas"]["NamedPolicy"];
            };
            change_namespace: {
                input: components["schemas"]["PatchedPolicy"];
                answer: components["schemas"]["NamedPolicy"];
            };
            list_namespaces: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["NamespacePage"];
            };
            create_namespace: {
                input: components["schemas"]["NewNamespace"];
                answer: components["schemas"]["NamespaceDetail"] | components["schemas"]["NamespaceDetail"];
            };
            describe_namespace: {
                input: {
                    namespace: string;
                };
                answer: components["schemas"]["NamespaceDetail"];
            };
            configure_namespace: {
                input: components["schemas"]["PatchedNamespaceChange"] & {
                    namespace: string;
                };
                answer: components["schemas"]["NamespaceDetail"];
            };
            list_namespace_audit_events: {
                input: {
                    /** @example ada */
                    account?: string;
                    /** @description The whole reference, or its last 8 characters. */
                    account_ref?: string;
                    action?: string;
                    /** @description One that ends in a colon, such as `key:` or `staff:`, stands for all that start so. */
                    actor?: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                    namespace: string;
                    /** Format: date-time or date */
                    since?: string | Date;
                    /** @description The id of a memory, key, job or the like, or its last 8 characters. */
                    subject?: string;
                    /**
                     * Format: date-time or date
                     * @description A time, which is left out, or a last day in UTC.
                     */
                    until?: string | Date;
                };
                answer: components["schemas"]["AuditPage"];
            };
            get_namespace_erasure: {
                input: {
                    namespace: string;
                };
                answer: components["schemas"]["NamespaceReport"];
            };
            erase_namespace: {
                input: components["schemas"]["NamespaceErasureRequest"] & {
                    namespace: string;
                };
                answer: components["schemas"]["NamespaceReportOrPreview"] | components["schemas"]["NamespaceReport"];
            };
            list_namespace_keys: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                    namespace: string;
                };
                answer: components["schemas"]["KeyPage"];
            };
            create_namespace_key: {
                input: components["schemas"]["NewKey"] & {
                    namespace: string;
                };
                answer: components["schemas"]["KeyWithSecret"];
            };
            revoke_namespace_key: {
                input: {
                    /** Format: uuid */
                    id: string;
                    namespace: string;
                };
                answer: components["schemas"]["KeyInfo"];
            };
            create_portal_link: {
                input: components["schemas"]["ForAccount"];
                answer: components["schemas"]["PortalLink"];
            };
            recall: {
                input: components["schemas"]["Recall"];
                answer: components["schemas"]["Recalled"];
            };
            get_receipt: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    key: string;
                };
                answer: components["schemas"]["Receipt"];
            };
            open_run: {
                input: components["schemas"]["Opening"];
                answer: components["schemas"]["OpenedRun"];
            };
            get_run: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["RunRecord"];
            };
            get_context: {
                input: components["schemas"]["ContextRequest"] & {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Context"];
            };
            dispatch: {
                input: components["schemas"]["Dispatch"] & {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Dispatched"];
            };
            finish_run: {
                input: components["schemas"]["Finishing"] & {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["RunRecord"];
            };
            grant_intent: {
                input: components["schemas"]["Approval"] & {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Intent"];
            };
            prepare_model_call: {
                input: components["schemas"]["NextCall"] & {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["PreparedCall"];
            };
            project: {
                input: components["schemas"]["Projection"] & {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Projected"];
            };
            create_search: {
                input: components["schemas"]["NewSearch"];
                answer: components["schemas"]["SearchInfo"];
            };
            get_search: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** Format: uuid */
                    id: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["SearchInfo"];
            };
            delete_search: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["DeletedSearch"];
            };
            list_signing_keys: {
                input: Record<string, unknown>;
                answer: components["schemas"]["SigningKeyPage"];
            };
            list_sources: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["SourcePage"];
            };
            add_source: {
                input: components["schemas"]["NewSource"];
                answer: components["schemas"]["Source"];
            };
            get_source: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Source"];
            };
            delete_source: {
                input: {
                    /**
                     * @description The account, compared exactly.
                     * @example ada
                     */
                    account: string;
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Source"];
            };
            list_staff: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** @default 100 */
                    limit?: number;
                };
                answer: components["schemas"]["MemberPage"];
            };
            change_role: {
                input: components["schemas"]["PatchedNewRole"] & {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["MemberInfo"];
            };
            remove_member: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Removal"];
            };
            list_tools: {
                input: {
                    /**
                     * @description A host asks for this tool once it can carry out its calls.
                     * @constant
                     */
                    include?: "forget_about";
                    /**
                     * @description `strict` for OpenAI's strict mode, or `gemini` for Gemini's `parameters`. The default is `plain` JSON Schema.
                     * @enum {string}
                     */
                    schemas?: "plain" | "strict" | "gemini";
                };
                answer: components["schemas"]["ToolPage"];
            };
            commit_memory: {
                input: components["schemas"]["QuotedChange"];
                answer: components["schemas"]["Receipt"];
            };
            forget_about: {
                input: components["schemas"]["QuotedForgetting"];
                answer: components["schemas"]["ToolForgetting"];
            };
            search_memory: {
                input: components["schemas"]["Search"];
                answer: components["schemas"]["Searched"];
            };
            start_turn: {
                input: components["schemas"]["FirstCall"];
                answer: components["schemas"]["StartedTurn"];
            };
            list_webhooks: {
                input: Record<string, unknown>;
                answer: components["schemas"]["WebhookPage"];
            };
            create_webhook: {
                input: components["schemas"]["NewWebhook"];
                answer: components["schemas"]["WebhookWithSecret"];
            };
            change_webhook: {
                input: components["schemas"]["PatchedWebhookChange"] & {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["WebhookInfo"];
            };
            delete_webhook: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["DeletedWebhook"];
            };
            list_deliveries: {
                input: {
                    /** @description The `next` of the page before. */
                    cursor?: string;
                    /** Format: uuid */
                    id: string;
                    /** @default 100 */
                    limit?: number;
                    /** @enum {string} */
                    status?: "pending" | "delivered" | "failed";
                };
                answer: components["schemas"]["DeliveryPage"];
            };
            resend_webhook: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["Resent"];
            };
            rotate_webhook_secret: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["WebhookWithSecret"];
            };
            test_webhook: {
                input: {
                    /** Format: uuid */
                    id: string;
                };
                answer: components["schemas"]["WebhookInfo"];
            };
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
