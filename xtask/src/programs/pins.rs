//! The programs that tasks run, and the conda-forge packages that hold them.
//!
//! `micromamba search -c conda-forge --platform PLATFORM NAME=VERSION` prints a package's file name and SHA-256.

/// One file on conda-forge.
#[derive(PartialEq)]
pub struct Build {
    pub platform: &'static str,
    pub file: &'static str,
    pub sha256: &'static str,
}

/// A program that a task can ask for.
#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    /// Arguments that make it print its version on the first line.
    pub version_args: &'static [&'static str],
    /// The oldest major and minor version that is taken from `PATH`.
    pub(super) oldest: (u32, u32),
    /// Its package, for each platform. The program is `bin/NAME` there, and must need no other file of it.
    pub(super) builds: &'static [Build],
    /// If conda-forge lacks it: Debian packages that hold it as `usr/bin/NAME`. The first that apt has is taken.
    pub(super) debian: &'static [&'static str],
}

/// Every program that a test may run without a container engine.
pub const ALL: &[Program] = &[
    ETCD,
    KUBE_APISERVER,
    KUBE_CONTROLLER_MANAGER,
    KUBECTL,
    HELM,
    VAULT,
    PROMETHEUS,
    PROMTOOL,
    CRANE,
    KUSTOMIZE,
    GIT,
    REGISTRY,
];

/// What `.ci/run` checks the workspace with. No test needs them.
pub const LINTERS: &[Program] = &[ACTIONLINT, CARGO_DENY];

pub const ETCD: Program = Program {
    name: "etcd",
    version_args: &["--version"],
    oldest: (3, 4),
    builds: &[Build {
        platform: "linux-64",
        file: "etcd-3.4.16-ha8f183a_0.tar.bz2",
        sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    }],
    debian: &[],
};

pub const KUBE_APISERVER: Program = Program {
    name: "kube-apiserver",
    version_args: &["--version"],
    oldest: (1, 33),
    builds: &[Build {
        platform: "linux-64",
        file: "kubernetes-server-1.34.3-h6950dcc_0.conda",
        sha256: "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    }],
    debian: &[],
};

pub const KUBE_CONTROLLER_MANAGER: Program = Program { name: "kube-controller-manager", ..KUBE_APISERVER };

pub const KUBE_SCHEDULER: Program = Program { name: "kube-scheduler", ..KUBE_APISERVER };

pub const KUBELET: Program = Program {
    name: "kubelet",
    builds: &[Build {
        platform: "linux-64",
        file: "kubernetes-node-1.34.3-h6950dcc_0.conda",
        sha256: "d1f62e267993e810823d9feecd9937b0295115d285a703e345630a9df4131c16",
    }],
    ..KUBE_APISERVER
};

pub const KUBE_PROXY: Program = Program { name: "kube-proxy", ..KUBELET };

pub const KUBEADM: Program = Program { name: "kubeadm", version_args: &["version", "--output=short"], ..KUBELET };

pub const COREDNS: Program = Program {
    name: "coredns",
    version_args: &["-version"],
    oldest: (1, 8),
    builds: &[Build {
        platform: "linux-64",
        file: "coredns-1.8.4-ha8f183a_0.tar.bz2",
        sha256: "c08a38880c25d4e5ac2be81f308530d3be55a25b7ee6cbeea67552a449273c7e",
    }],
    debian: &[],
};

pub const KIND: Program =
    Program { name: "kind", version_args: &["version"], oldest: (0, 27), builds: &[], debian: &["kind"] };

pub const KUBECTL: Program = Program {
    name: "kubectl",
    // A wrapper that picks a kubectl to match the cluster must not find one to ask.
    version_args: &["version", "--client", "--server=http://127.0.0.1:0"],
    oldest: (1, 33),
    builds: &[Build {
        platform: "linux-64",
        file: "kubernetes-client-1.34.3-h6950dcc_0.conda",
        sha256: "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
    }],
    debian: &[],
};

pub const HELM: Program = Program {
    name: "helm",
    version_args: &["version", "--short"],
    oldest: (4, 0),
    builds: &[Build {
        platform: "linux-64",
        file: "kubernetes-helm-4.2.0-h519d9b9_0.conda",
        sha256: "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
    }],
    debian: &[],
};

pub const HELMFILE: Program = Program {
    name: "helmfile",
    // `helmfile version` would ask the internet for a newer release.
    version_args: &["--version"],
    oldest: (1, 5),
    builds: &[Build {
        platform: "linux-64",
        file: "helmfile-1.5.2-hfc2019e_0.conda",
        sha256: "4af62a6f581b3c221948ad513ac23d125853b5c64799b98239596853d49493ea",
    }],
    debian: &[],
};

pub const VAULT: Program = Program {
    name: "vault",
    version_args: &["version"],
    oldest: (2, 0),
    builds: &[Build {
        platform: "linux-64",
        file: "vault-2.0.1-hfc2019e_0.conda",
        sha256: "c76ca68dffd0ef1a685e5261e1e4ab9b40afc7e45ddc599b39cd65eddaef3f95",
    }],
    debian: &[],
};

pub const PROMETHEUS: Program = Program {
    name: "prometheus",
    version_args: &["--version"],
    oldest: (2, 34),
    builds: &[Build {
        platform: "linux-64",
        file: "prometheus-2.34.0-ha8f183a_0.tar.bz2",
        sha256: "8fa3d0b91d722c2e98ce9f74f497f9e5a7134f60cd9454766a84bd887b948954",
    }],
    debian: &[],
};

pub const PROMTOOL: Program =
    Program { name: "promtool", builds: &[], debian: &["promtool", "prometheus"], ..PROMETHEUS };

pub const CRANE: Program = Program {
    name: "crane",
    version_args: &["version"],
    oldest: (0, 20),
    builds: &[Build {
        platform: "linux-64",
        file: "crane-0.21.6-hfc2019e_0.conda",
        sha256: "9ea6c7b64f5599813539a0c28f8a1359efe8fc05ac32fdc30793e0d5927d6ae9",
    }],
    debian: &[],
};

pub const KUSTOMIZE: Program = Program {
    name: "kustomize",
    version_args: &["version"],
    oldest: (5, 8),
    builds: &[Build {
        platform: "linux-64",
        file: "kustomize-5.8.1-ha8f183a_0.conda",
        sha256: "be2209a7226f840c39efa6a794706dbabcea5638fa4c31c658b513a95d3c8856",
    }],
    debian: &[],
};

/// It needs many files beside its own, so it is only ever taken from `PATH`.
pub const GIT: Program = Program { name: "git", version_args: &["version"], oldest: (2, 30), builds: &[], debian: &[] };

const ACTIONLINT: Program = Program {
    name: "actionlint",
    version_args: &["-version"],
    oldest: (1, 7),
    builds: &[Build {
        platform: "linux-64",
        file: "actionlint-1.7.12-h8bc977c_0.conda",
        sha256: "1fff5ee0d83045ef90104ca83f52b4c44feb4ab2036fc7903fe9733f50721209",
    }],
    debian: &[],
};

const CARGO_DENY: Program = Program {
    name: "cargo-deny",
    version_args: &["--version"],
    oldest: (0, 19),
    builds: &[Build {
        platform: "linux-64",
        file: "cargo-deny-0.19.0-hb17b654_0.conda",
        sha256: "2fde7b941f0dbffabd1bbf73bd28bc7f68b122b3aa096fb8da26feca76000ce8",
    }],
    debian: &[],
};

pub const REGISTRY: Program = Program {
    name: "docker-registry",
    version_args: &["--version"],
    oldest: (2, 7),
    builds: &[],
    debian: &["docker-registry"],
};
