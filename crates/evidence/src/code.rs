//! What a finding is about.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        /// What a [`Finding`](crate::Finding) is about. Its name, such as `missing-queries`, is stable.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
            /// One that another version of Falsum stored, or a caller's own.
            Other(&'static str),
        }

        impl Code {
            /// Its name in a report.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other(name) => name,
                }
            }

            fn known(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

impl From<&'static str> for Code {
    fn from(name: &'static str) -> Self {
        Self::known(name).unwrap_or(Self::Other(name))
    }
}

/// An unknown name is kept for the life of the process, so that a code can be `Copy`. They are rare.
impl From<String> for Code {
    fn from(name: String) -> Self {
        Self::known(&name).unwrap_or_else(|| Self::Other(name.leak()))
    }
}

impl Deref for Code {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<&str> for Code {
    fn eq(&self, name: &&str) -> bool {
        self.as_str() == *name
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}

codes! {
    AlreadyRegistered = "already-registered",
    AlreadyRetracted = "already-retracted",
    Amended = "amended",
    Anchor = "anchor",
    AnotherCommit = "another-commit",
    AskingAgain = "asking-again",
    AssumedBaseline = "assumed-baseline",
    AssumedColumn = "assumed-column",
    AssumedDirection = "assumed-direction",
    AttemptsUsed = "attempts-used",
    BadSeal = "bad-seal",
    BarAtChance = "bar-at-chance",
    BareChecks = "bare-checks",
    BareQuotes = "bare-quotes",
    BeforeLock = "before-lock",
    BlankLabels = "blank-labels",
    Blocked = "blocked",
    BrokenChain = "broken-chain",
    BrokenLink = "broken-link",
    Cache = "cache",
    CacheDamaged = "cache-damaged",
    CacheUnusable = "cache-unusable",
    Cascade = "cascade",
    Certificate = "certificate",
    Certified = "certified",
    Chain = "chain",
    Chance = "chance",
    ChanceLevel = "chance-level",
    ChecksNotRun = "checks-not-run",
    ClaimDrifted = "claim-drifted",
    ClaimVerdict = "claim-verdict",
    Claims = "claims",
    Code = "code",
    Command = "command",
    CommandChanged = "command-changed",
    CommandFailed = "command-failed",
    Confounds = "confounds",
    Continuous = "continuous",
    CopiedQueries = "copied-queries",
    CostsEqual = "costs-equal",
    CriticAbsent = "critic-absent",
    CriticDropped = "critic-dropped",
    CriticFailed = "critic-failed",
    CriticFailing = "critic-failing",
    CriticOffCentre = "critic-off-centre",
    CriticReversed = "critic-reversed",
    CriticUnused = "critic-unused",
    CriticsBlocked = "critics-blocked",
    CriticsChanged = "critics-changed",
    CriticsRecorded = "critics-recorded",
    Data = "data",
    DeferringIsCheaper = "deferring-is-cheaper",
    Device = "device",
    DisputedLabels = "disputed-labels",
    DocIdUnmatched = "doc-id-unmatched",
    DoubtfulSpec = "doubtful-spec",
    DuplicatesMerged = "duplicates-merged",
    EceUnderpowered = "ece-underpowered",
    Empty = "empty",
    EmptyDocuments = "empty-documents",
    EmptyLedger = "empty-ledger",
    EmptyRankings = "empty-rankings",
    EmptyTexts = "empty-texts",
    EndSearched = "end-searched",
    EveryRowDrawn = "every-row-drawn",
    ExampleData = "example-data",
    FairBaseline = "fair-baseline",
    FallbackUnpriced = "fallback-unpriced",
    Falsifiability = "falsifiability",
    FewChanges = "few-changes",
    FewClusters = "few-clusters",
    FewHumanQueries = "few-human-queries",
    FewQueriesLeft = "few-queries-left",
    FewSeeds = "few-seeds",
    FiguresMoved = "figures-moved",
    FilesDrifted = "files-drifted",
    FilesLeftOut = "files-left-out",
    FilesUnchecked = "files-unchecked",
    FloorRestsOnTies = "floor-rests-on-ties",
    GainCouldBeZero = "gain-could-be-zero",
    GainNotShown = "gain-not-shown",
    Gaming = "gaming",
    GoodhartEvent = "goodhart-event",
    GradesOffScale = "grades-off-scale",
    GradesUnderOne = "grades-under-one",
    Grim = "grim",
    HeldOutCollapse = "held-out-collapse",
    HeldOutWorse = "held-out-worse",
    HumanOnlyQueries = "human-only-queries",
    HumanQueriesNotRandom = "human-queries-not-random",
    ImpliedValues = "implied-values",
    InstructionSet = "instruction-set",
    Int8WithoutVnni = "int8-without-vnni",
    InterRater = "inter-rater",
    Joined = "joined",
    JoinedIds = "joined-ids",
    JudgeBias = "judge-bias",
    JudgeConsistency = "judge-consistency",
    JudgeParse = "judge-parse",
    JudgeRun = "judge-run",
    JudgeScoreSanity = "judge-score-sanity",
    JudgeSwap = "judge-swap",
    JudgeTransitivity = "judge-transitivity",
    JudgedOnlyDiffers = "judged-only-differs",
    KappaUndefined = "kappa-undefined",
    KillInMetric = "kill-in-metric",
    KillInWords = "kill-in-words",
    KillWithoutMetric = "kill-without-metric",
    LabelNotFound = "label-not-found",
    LabelsEvenedOut = "labels-evened-out",
    LabelsMerged = "labels-merged",
    LabelsNotRandom = "labels-not-random",
    Leakage = "leakage",
    Ledger = "ledger",
    Lint = "lint",
    Llm = "llm",
    LlmFavoursARun = "llm-favours-a-run",
    LogFailing = "log-failing",
    LookalikeIds = "lookalike-ids",
    LostRetraction = "lost-retraction",
    Malformed = "malformed",
    MalformedEntry = "malformed-entry",
    MappedVerdicts = "mapped-verdicts",
    MethodChanged = "method-changed",
    Miscalibrated = "miscalibrated",
    MissingCells = "missing-cells",
    MissingField = "missing-field",
    MissingQueries = "missing-queries",
    ModelLabelledQrels = "model-labelled-qrels",
    Models = "models",
    MoreFaults = "more-faults",
    Multiplicity = "multiplicity",
    Negative = "negative",
    NeverStops = "never-stops",
    NoBounds = "no-bounds",
    NoChecks = "no-checks",
    NoClaims = "no-claims",
    NoCommit = "no-commit",
    NoCommonRows = "no-common-rows",
    NoCosts = "no-costs",
    NoCriticalPremise = "no-critical-premise",
    NoDataLocked = "no-data-locked",
    NoDesign = "no-design",
    NoDetectableGain = "no-detectable-gain",
    NoFiles = "no-files",
    NoFinalNewline = "no-final-newline",
    NoGenesis = "no-genesis",
    NoHits = "no-hits",
    NoInterval = "no-interval",
    NoJudgedDocuments = "no-judged-documents",
    NoKill = "no-kill",
    NoOverlap = "no-overlap",
    NoQueriesNeeded = "no-queries-needed",
    NoRelevantDocuments = "no-relevant-documents",
    NoSharedDocuments = "no-shared-documents",
    NoSpread = "no-spread",
    NoStatement = "no-statement",
    NoTexts = "no-texts",
    NoThreshold = "no-threshold",
    NotAmongCandidates = "not-among-candidates",
    NotChecked = "not-checked",
    NotInSuite = "not-in-suite",
    OffScale = "off-scale",
    OlderPolicyKept = "older-policy-kept",
    OnTheBoundary = "on-the-boundary",
    OneClass = "one-class",
    OneGold = "one-gold",
    OneSeed = "one-seed",
    OtherBestRun = "other-best-run",
    OutOfOrder = "out-of-order",
    OutOfReach = "out-of-reach",
    OutOfScope = "out-of-scope",
    OutdoneByLength = "outdone-by-length",
    PassingAllMeetsBound = "passing-all-meets-bound",
    Peer = "peer",
    PoolAssumed = "pool-assumed",
    PoolIncomplete = "pool-incomplete",
    PoolTooSmall = "pool-too-small",
    PoolingAssumed = "pooling-assumed",
    Power = "power",
    PromptNotChosen = "prompt-not-chosen",
    PublishedRule = "published-rule",
    QrelsLikeARun = "qrels-like-a-run",
    QueriesInSomeRuns = "queries-in-some-runs",
    QueriesLeftOut = "queries-left-out",
    QueriesWithoutText = "queries-without-text",
    Range = "range",
    RankingStability = "ranking-stability",
    RareFailureCouldErase = "rare-failure-could-erase",
    Registration = "registration",
    RelevanceLevelUnreached = "relevance-level-unreached",
    RelevantSelfHits = "relevant-self-hits",
    Repeated = "repeated",
    RepeatedHeader = "repeated-header",
    RepeatedIds = "repeated-ids",
    RepeatedJudgements = "repeated-judgements",
    RetrieverBlocked = "retriever-blocked",
    ReversedScores = "reversed-scores",
    RowsAfterSample = "rows-after-sample",
    RowsNumbered = "rows-numbered",
    SampledNulls = "sampled-nulls",
    ScarceClass = "scarce-class",
    SchemaVersion = "schema-version",
    Scope = "scope",
    ScoreColumns = "score-columns",
    ScoreDrifted = "score-drifted",
    ScoresChanged = "scores-changed",
    ScoresShifted = "scores-shifted",
    ScoresTakenAsGiven = "scores-taken-as-given",
    ScoresUnexplained = "scores-unexplained",
    Seeds = "seeds",
    SelfHits = "self-hits",
    SelfTest = "self-test",
    SeveralSheets = "several-sheets",
    ShortSeals = "short-seals",
    SimilarSlices = "similar-slices",
    SimilarityAssumed = "similarity-assumed",
    SliceUndefined = "slice-undefined",
    SmallSample = "small-sample",
    SplitRatings = "split-ratings",
    StaleArtifact = "stale-artifact",
    StartKept = "start-kept",
    StoppingAllMeetsBound = "stopping-all-meets-bound",
    StrayGrade = "stray-grade",
    SummaryRow = "summary-row",
    TemperatureRefused = "temperature-refused",
    ThresholdsNotLearned = "thresholds-not-learned",
    TiedScores = "tied-scores",
    TiesCouldReverse = "ties-could-reverse",
    TimedOut = "timed-out",
    TitleRows = "title-rows",
    TooFewLabels = "too-few-labels",
    TooFewResamples = "too-few-resamples",
    TooFewRuns = "too-few-runs",
    TooFewShuffles = "too-few-shuffles",
    TooFewToRecalibrate = "too-few-to-recalibrate",
    TooGood = "too-good",
    TornLine = "torn-line",
    TriedBefore = "tried-before",
    TruncatedTexts = "truncated-texts",
    Unchained = "unchained",
    UncheckedKey = "unchecked-key",
    UncheckedSignatures = "unchecked-signatures",
    UncommittedChanges = "uncommitted-changes",
    UndefinedFigure = "undefined-figure",
    UnderFloor = "under-floor",
    UngradedDocuments = "ungraded-documents",
    UngradedItems = "ungraded-items",
    UngroupedQueries = "ungrouped-queries",
    UnjudgedDocuments = "unjudged-documents",
    UnjudgedQueries = "unjudged-queries",
    UnknownDependency = "unknown-dependency",
    UnknownKey = "unknown-key",
    UnknownType = "unknown-type",
    UnknownVerdicts = "unknown-verdicts",
    UnlabelledRows = "unlabelled-rows",
    UnmatchedPairs = "unmatched-pairs",
    UnmatchedRows = "unmatched-rows",
    Unmeasured = "unmeasured",
    UnpairedItems = "unpaired-items",
    UnparsedScores = "unparsed-scores",
    UnratedRows = "unrated-rows",
    Unscored = "unscored",
    UnscoredRows = "unscored-rows",
    Unsealed = "unsealed",
    UnseenFailures = "unseen-failures",
    UnsupportedPass = "unsupported-pass",
    UnusedPremises = "unused-premises",
    WeakDependency = "weak-dependency",
    WindowedSources = "windowed-sources",
    WrongLock = "wrong-lock",
}
