// What the names in and of a folder say about its purpose.

const oneOf = (names: string): string => `(${names.trim().replaceAll('.', '\\.').split(/\s+/).join('|')})`;

const DEPENDENCIES = new RegExp(
  `^${oneOf(`
    node_modules bower_components jspm_packages site-packages dist-packages __pycache__ __pypackages__
    .venv .tox .nox .yarn .pnpm-store .npm .bun .cargo .rustup .m2 .gradle .nuget .gem .pub-cache .terraform
    .next .nuxt .svelte-kit .turbo .parcel-cache .dart_tool .stack-work DerivedData`)}$`,
);
/** These have other meanings too. */
const BUILDS = new RegExp(
  `^${oneOf('build _build .build dist dist-newstyle out target bin obj vendor deps third_party venv Pods Carthage')}$|^cmake-build-`,
);
/** Python environments, conda environments, CMake's output and whatever calls itself a cache. */
const DEPENDENCY_MARKS = ['pyvenv.cfg', 'conda-meta', 'CMakeCache.txt', 'CACHEDIR.TAG'];
const BUNDLES = new RegExp(
  `.\\.${oneOf(`
    app appex AppDir bundle framework xcframework plugin kext xpc prefPane component vst vst3 dSYM
    xcodeproj xcworkspace xcassets xcarchive playground photoslibrary aplibrary musiclibrary tvlibrary
    imovielibrary fcpbundle logicx band lrdata lrlibrary pages numbers key rtfd scriv sparsebundle vmwarevm pvm utm`)}$`,
  'i',
);
const PROJECT_FILES = new RegExp(
  `^${oneOf(`
    package.json deno.json Cargo.toml go.mod pyproject.toml setup.py Pipfile Gemfile composer.json pom.xml
    build.gradle build.gradle.kts build.sbt CMakeLists.txt meson.build Package.swift pubspec.yaml mix.exs`)}$|\\.(csproj|fsproj|sln|cabal)$`,
);

/** The folders that mark the work tree of a version control system other than git. */
export const OTHER_REPOSITORIES: readonly string[] = ['.hg', '.svn', '.bzr'];

/** Whether a file of this name makes its folder a project. */
export function isProjectFile(name: string): boolean {
  return PROJECT_FILES.test(name);
}

/** What a folder is, if a program made it and needs it whole. `holds` says whether it has an entry of some name. */
export function kindOfFolder(
  name: string,
  holds: (name: string) => boolean,
): 'dependency' | 'build' | 'bundle' | undefined {
  if (DEPENDENCIES.test(name) || DEPENDENCY_MARKS.some(holds)) return 'dependency';
  if (BUNDLES.test(name)) return 'bundle';
  return BUILDS.test(name) ? 'build' : undefined;
}
